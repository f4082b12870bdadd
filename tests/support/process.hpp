#pragma once

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "testing.hpp"

namespace testing {

/// A forked process. No database may be open in the parent while it is started.
class Child {
 public:
  explicit Child(const std::function<int()>& body) : id_(fork()) {
    REQUIRE(id_ >= 0);
    if (id_ > 0) return;
    try {
      _exit(body());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "child: %s\n", error.what());
    }
    _exit(99);
  }

  void signal(int number) const { kill(id_, number); }
  /// The exit code, or the negated number of the signal that ended it.
  [[nodiscard]] int wait() const {
    int status = 0;
    waitpid(id_, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

 private:
  pid_t id_;
};

struct Outcome {
  int code;
  std::string out;
  std::string err;

  [[nodiscard]] sg::Json json() const { return sg::parse_json(out); }
  [[nodiscard]] std::string request() const { return sg::from_json<std::string>(json().at("requests").at(0).at("id")); }
};

/// A program of the build, started in `folder` with its output kept.
class Program {
 public:
  Program(const std::filesystem::path& folder, const std::string& name, Strings arguments)
      : child_([&] {
          arguments.insert(arguments.begin(), BINARY_DIR "/" + name);
          std::vector<char*> pointers;
          for (std::string& argument : arguments) pointers.push_back(argument.data());
          pointers.push_back(nullptr);
          std::filesystem::current_path(folder);
          dup2(creat((output_ / "out").c_str(), 0600), STDOUT_FILENO);
          dup2(creat((output_ / "err").c_str(), 0600), STDERR_FILENO);
          return execv(pointers[0], pointers.data());
        }) {}

  void signal(int number) const { child_.signal(number); }
  [[nodiscard]] std::string output() const { return read_file(output_ / "out"); }
  [[nodiscard]] Outcome wait() const { return {child_.wait(), read_file(output_ / "out"), read_file(output_ / "err")}; }

 private:
  TempDir output_;
  Child child_;
};

/// Adds a line in one write, so that processes can share the file and a kill leaves no part of a line.
inline void append_line(const std::filesystem::path& file, const std::string& line) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
  const bool written = write(descriptor, (line + '\n').data(), line.size() + 1) > 0;
  close(descriptor);
  if (!written) throw std::runtime_error("cannot write " + file.string());
}

inline Strings lines_of(const std::filesystem::path& file) {
  Strings lines;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

}  // namespace testing
