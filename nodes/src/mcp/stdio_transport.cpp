#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "../spawn.hpp"
#include "transport.hpp"

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Starts the server with `socket` as its input and output.
pid_t start_server(const McpServer& server, const Environment& environment, int socket) {
  std::vector<std::string> names{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"};
  names.insert(names.end(), server.pass_env.begin(), server.pass_env.end());
  std::vector<std::string> variables;
  for (const std::string& name : names) {
    if (const auto value = environment.get(name)) variables.push_back(concat(name, '=', *value));
  }
  try {
    return spawn(server.command, std::move(variables), {socket, socket, STDERR_FILENO});
  } catch (const std::system_error& error) {
    throw McpError(error.what());
  }
}

/// A socket rather than pipes, since writing to one whose reader has died raises no signal.
class StdioTransport final : public Transport {
 public:
  StdioTransport(const McpServer& server, const Environment& environment) : name_(server.command.front()) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::system_error(errno, std::generic_category(), "socketpair");
    socket_ = ends[0];
    try {
      child_ = start_server(server, environment, ends[1]);
    } catch (...) {
      std::ranges::for_each(ends, close);
      throw;
    }
    close(ends[1]);
    reader_ = std::thread([this] { read_messages(); });
  }

  ~StdioTransport() override {
    shutdown(socket_, SHUT_WR);
    for (const int signal : {SIGTERM, SIGKILL}) {
      if (exits_within(2s)) break;
      kill(-child_, signal);
    }
    waitpid(child_, nullptr, 0);
    shutdown(socket_, SHUT_RDWR);
    reader_.join();
    close(socket_);
  }

  Json send(const Outgoing& outgoing) override {
    const auto deadline = steady_clock::now() + outgoing.timeout;
    const Json* id = outgoing.message.if_contains("id");
    std::unique_lock lock(mutex_);
    if (ended_) throw Disconnected(name_ + " has exited");
    const auto slot = id != nullptr ? replies_.emplace(id->as_int64(), nullptr).first : replies_.end();
    lock.unlock();
    const bool written = write_line(outgoing.message, deadline, outgoing.stop);
    if (id == nullptr) return {};

    lock.lock();
    if (written) changed_.wait_until(lock, outgoing.stop, deadline, [&] { return ended_ || !slot->second.is_null(); });
    Json reply = std::move(replies_.extract(slot).mapped());
    if (!reply.is_null()) return reply;
    if (!written) throw Disconnected(name_ + " does not take its input");
    if (ended_) throw McpError(name_ + " exited, or sent too long a line, before it replied");
    throw NoReply(name_ + (outgoing.stop.stop_requested() ? " was not waited for" : " did not reply in time"));
  }

 private:
  [[nodiscard]] bool exits_within(Duration patience) const {
    for (const auto end = steady_clock::now() + patience; steady_clock::now() < end; std::this_thread::sleep_for(2ms)) {
      siginfo_t state{};
      if (waitid(P_PID, static_cast<id_t>(child_), &state, WEXITED | WNOHANG | WNOWAIT) != 0 || state.si_pid != 0)
        return true;
    }
    return false;
  }

  bool write_line(const JsonObject& message, steady_clock::time_point deadline, const std::stop_token& stop) {
    const std::string line = JsonWriter().value(message, JsonPath::envelope()).take() + '\n';
    const std::lock_guard lock(writing_);
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent >= 0) {
        rest.remove_prefix(static_cast<std::size_t>(sent));
      } else if ((errno != EAGAIN && errno != EINTR) || stop.stop_requested() || steady_clock::now() > deadline) {
        shutdown(socket_, SHUT_RDWR);  // Nothing can follow half a line.
        return false;
      } else {
        pollfd writable{socket_, POLLOUT, 0};
        poll(&writable, 1, 20);
      }
    }
    return true;
  }

  void read_messages() {
    std::string line;
    std::array<char, 65536> buffer{};
    for (ssize_t size = 0;
         line.size() <= max_mcp_message && (size = read(socket_, buffer.data(), buffer.size())) != 0;) {
      if (size < 0 && errno != EINTR) break;
      for (const char c : std::span(buffer).first(static_cast<std::size_t>(std::max<ssize_t>(size, 0)))) {
        c == '\n' ? receive(typed_value(std::exchange(line, {}), {})) : line.push_back(c);
      }
    }
    const std::lock_guard lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }

  /// Notifications, late replies and stray lines of a log are passed over.
  void receive(Json message) {
    if (is_request(message)) return void(write_line(reply_to_server(message), steady_clock::now() + 2s, {}));
    const Json& id = member(message, "id");
    const std::lock_guard lock(mutex_);
    if (const auto slot = id.is_int64() ? replies_.find(id.get_int64()) : replies_.end(); slot != replies_.end())
      slot->second = std::move(message);
    changed_.notify_all();
  }

  std::string name_;
  int socket_ = -1;
  pid_t child_ = 0;
  std::mutex writing_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::int64_t, Json> replies_;
  bool ended_ = false;
  std::thread reader_;
};

}  // namespace

std::unique_ptr<Transport> stdio_transport(const McpServer& server, const Environment& environment) {
  return std::make_unique<StdioTransport>(server, environment);
}

}  // namespace stepgraph::detail
