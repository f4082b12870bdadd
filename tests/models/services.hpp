#pragma once

#include "support/mock_server.hpp"
#include "support/process.hpp"

namespace testing {

inline const std::string services = BINARY_DIR "/../services/";
inline const std::string mcp_packages = services + "node_modules/@modelcontextprotocol/";

inline bool skipped() {
  if (std::filesystem::exists(mcp_packages)) return false;
  std::puts("SKIPPED: this needs the servers of scripts/install-services");
  return true;
}

inline Child start(const std::string& command) {
  return Child(
      [&] { return execl("/bin/sh", "sh", "-c", ("exec env " + command + " >/dev/null 2>&1").c_str(), nullptr); });
}

/// Runs a command that listens on `{port}`, for as long as this lives.
class Server {
 public:
  explicit Server(std::string command)
      : child_(start(command.replace(command.find("{port}"), 6, std::to_string(port_)))) {
    const auto answers = [&] {
      try {
        return sg::HttpClient(isolated()).send({.method = "GET", .url = url(), .retries = 0}).status > 0;
      } catch (const sg::HttpError&) {
        return std::this_thread::sleep_for(5ms), false;
      }
    };
    CHECK(eventually(answers));
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    child_.signal(SIGTERM);
    std::ignore = child_.wait();
  }

  [[nodiscard]] std::string url() const { return sg::concat("http://127.0.0.1:", port_); }

 private:
  int port_ = free_port();
  Child child_;
};

}  // namespace testing
