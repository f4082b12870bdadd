#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/sandbox.hpp>

#include "../spawn.hpp"

namespace stepgraph {
namespace {

namespace fs = std::filesystem;
using detail::Descriptor;
using std::chrono::steady_clock;

constexpr int status_file = 3;
constexpr int code_file = 4;

std::vector<std::string> command_for(const Sandbox& sandbox) {
  std::vector<std::string> words{"bwrap",
                                 "--unshare-all",
                                 "--unshare-user",
                                 "--disable-userns",
                                 "--uid",
                                 "65534",
                                 "--gid",
                                 "65534",
                                 "--cap-drop",
                                 "ALL",
                                 "--die-with-parent",
                                 "--new-session",
                                 "--hostname",
                                 "sandbox",
                                 "--json-status-fd",
                                 concat(status_file)};
  const auto add = [&](const std::vector<std::string>& more) { words.insert(words.end(), more.begin(), more.end()); };
  // Debian reaches awk, and the libraries under numpy, through the links in /etc/alternatives.
  for (const char* system : {"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/bin", "/lib",
                             "/lib64", "/etc/alternatives"})
    add({"--ro-bind-try", system, system});
  for (const char* scratch : {"/tmp", "/work"}) add({"--size", concat(sandbox.file_bytes), "--tmpfs", scratch});
  if (!sandbox.folder.empty()) add({sandbox.writable ? "--bind" : "--ro-bind", fs::absolute(sandbox.folder), "/work"});
  add({"--proc", "/proc", "--dev", "/dev", "--ro-bind-data", concat(code_file), "/code", "--chdir", "/work"});
  add({"--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"});
  add({"prlimit", concat("--as=", sandbox.memory_bytes), concat("--fsize=", sandbox.file_bytes),
       concat("--nproc=", 2 * sandbox.processes), "--nofile=64", "--core=0", "--"});
  add(sandbox.interpreter);
  add({"/code"});
  return words;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Resource limits hold for each process alone, and for root not even all of them, so the sum is watched from outside.
SandboxLimit passed_limit(const Sandbox& sandbox, const Json& status) {
  if (!member(status, "child-pid").is_int64()) return SandboxLimit::none;
  const fs::path root = concat("/proc/", status.at("child-pid").get_int64(), "/root");
  std::error_code gone;
  if (!fs::exists(root / "code", gone) || fs::equivalent(root, "/", gone))
    return SandboxLimit::none;  // It is still being set up.
  int processes = -1;           // Bubblewrap's own is one.
  std::size_t bytes = 0;
  for (fs::directory_iterator entry(root / "proc", gone), end; !gone && entry != end; entry.increment(gone)) {
    if (std::isdigit(entry->path().filename().c_str()[0]) == 0) continue;
    if (++processes > sandbox.processes) return SandboxLimit::processes;
    std::size_t size = 0;
    std::size_t resident = 0;
    std::ifstream(entry->path() / "statm") >> size >> resident;
    bytes += resident * static_cast<std::size_t>(getpagesize());
  }
  return bytes > sandbox.memory_bytes ? SandboxLimit::memory : SandboxLimit::none;
}

/// Reads what is ready into `text`, and stops watching a pipe that has ended.
void drain(pollfd& pipe, std::string& text) {
  if (pipe.revents == 0) return;
  std::array<char, 16384> buffer{};
  const ssize_t count = read(pipe.fd, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  if (count == 0) pipe.fd = -1;
}

struct Code {
  std::string code;
};
BOOST_DESCRIBE_STRUCT(Code, (), (code))

[[noreturn]] void no_sandbox(const std::string& cause) {
  throw std::runtime_error(
      concat("the code was not run, since there is no working sandbox; install bubblewrap and allow user namespaces (",
             cause, ')'));
}

}  // namespace

CodeResult run_code(const Sandbox& sandbox, std::string_view code, const std::stop_token& stop) {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor source(memfd_create("code", MFD_CLOEXEC));
  if (pwrite(source.get(), code.data(), code.size(), 0) != std::ssize(code))
    throw std::system_error(errno, std::generic_category(), "cannot store the code");
  auto [output, output_end] = make_pipe();
  auto [status, status_end] = make_pipe();
  pid_t child = 0;
  try {
    child = detail::spawn(command_for(sandbox),
                          {"PATH=/usr/bin:/bin", "HOME=/tmp", "LANG=C.UTF-8", "OPENBLAS_NUM_THREADS=1"},
                          {nothing.get(), output_end.get(), output_end.get(), status_end.get(), source.get()});
  } catch (const std::system_error& error) {
    no_sandbox(error.what());
  }
  output_end = Descriptor();
  status_end = Descriptor();

  CodeResult result;
  std::string statuses;
  const auto deadline = steady_clock::now() + sandbox.timeout;
  std::array<pollfd, 2> pipes{{{output.get(), POLLIN, 0}, {status.get(), POLLIN, 0}}};
  const auto started = [&] { return typed_value(statuses.substr(0, statuses.find('\n')), {}); };
  while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && result.stopped_by == SandboxLimit::none && !stop.stop_requested()) {
    poll(pipes.data(), pipes.size(), 10);
    drain(pipes[0], result.output);
    drain(pipes[1], statuses);
    result.stopped_by = result.output.size() > sandbox.output_bytes ? SandboxLimit::output
                        : steady_clock::now() > deadline            ? SandboxLimit::time
                                                                    : passed_limit(sandbox, started());
  }
  // The kernel ends every process of the namespace with its first, and bubblewrap waits for that.
  const Json first = member(started(), "child-pid");
  if (pipes[1].fd >= 0) kill(first.is_int64() ? static_cast<pid_t>(first.get_int64()) : -child, SIGKILL);
  int ending = 0;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) continue;

  if (stop.stop_requested()) throw Error(Errc::cancelled, "the code was stopped");
  result.output = valid_utf8(result.output.substr(0, sandbox.output_bytes));
  if (result.stopped_by == SandboxLimit::none && statuses.find("exit-code") == std::string::npos)
    no_sandbox(result.output);
  result.exit_code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  return result;
}

CodeResult run_code(Sandbox sandbox, std::string_view code, const Context& context) {
  sandbox.writable &= !context.is_rehearsal();
  return run_code(sandbox, code, context.stop_token());
}

std::string CodeResult::report() const {
  if (ok()) return output;
  return concat(output, '\n',
                stopped_by == SandboxLimit::none ? concat("It ended with exit code ", exit_code, '.')
                                                 : concat("It was stopped at its limit of ", name_of(stopped_by), '.'));
}

Tool code_tool(Sandbox sandbox) {
  std::string description =
      concat("Runs a ", sandbox.interpreter.at(0), " program, with no network, and returns what it prints");
  const bool changes_nothing = !sandbox.writable;
  const auto run = [sandbox = std::move(sandbox)](const Code& given, Context& context) {
    const CodeResult result = run_code(sandbox, given.code, context);
    return ToolResult{result.report(), {}, !result.ok()};
  };
  return tool("run_code", std::move(description), run, {.safe_to_repeat = changes_nothing, .in_rehearsal = true});
}

std::string code_in(std::string_view reply) {
  const std::size_t start = reply.find('\n', reply.find("```"));
  if (start == std::string_view::npos) return std::string(reply);
  return std::string(reply.substr(start + 1, reply.find("\n```", start) - start));
}

}  // namespace stepgraph
