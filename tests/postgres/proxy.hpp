#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <list>

#include "support/testing.hpp"

namespace testing {

/// Passes connections on to the test's PostgreSQL, and drops one at a chosen moment.
class Proxy {
 public:
  enum class Cut { none, before_commit, after_commit, freeze };

  Proxy() : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in own = loopback(0);
    socklen_t size = sizeof own;
    REQUIRE(bind(listener_, reinterpret_cast<sockaddr*>(&own), size) == 0);
    REQUIRE(listen(listener_, 16) == 0);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&own), &size);
    port_ = ntohs(own.sin_port);
    acceptor_ = std::jthread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0;)
        pumps_.emplace_back([this, client](const std::stop_token& stop) { pump(client, stop); });
    });
  }
  ~Proxy() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    close(listener_);
  }

  [[nodiscard]] std::string url(const TestDatabase& database) const {
    return sg::concat(database.url(), "&port=", port_);
  }
  /// Drops the connection that next sends `text`, at the commit that follows it, or freezes all of them halfway.
  void cut(Cut when, const std::string& text) {
    const std::lock_guard lock(mutex_);
    when_ = when;
    text_ = text;
  }
  Counter cuts = 0;
  std::atomic<bool> is_frozen = false;

 private:
  static sockaddr_in loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

  Cut verdict_on(std::string_view sent) {
    const std::lock_guard lock(mutex_);
    return contains(sent, text_) ? std::exchange(when_, Cut::none) : Cut::none;
  }

  void pump(int client, const std::stop_token& stop) {
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address = loopback(std::stoi(postgres_server().substr(postgres_server().rfind(':') + 1)));
    bool is_open = connect(server, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
    std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {server, POLLIN, 0}}};
    std::string buffer(1 << 16, '\0');
    for (Cut cut = Cut::none; is_open && !stop.stop_requested();) {
      if (poll(ends.data(), 2, 20) <= 0) continue;
      const bool is_outbound = ends[0].revents != 0;
      const ssize_t size = read(is_outbound ? client : server, buffer.data(), buffer.size());
      if (size <= 0) break;
      const std::string_view bytes(buffer.data(), size);
      if (is_outbound && cut == Cut::none) cut = verdict_on(bytes);
      if (cut == Cut::freeze) {
        send(server, bytes.data(), size / 2, MSG_NOSIGNAL);
        is_frozen = true;
      }
      while (is_frozen && !stop.stop_requested()) std::this_thread::sleep_for(5ms);
      is_open = cut != Cut::freeze && cut != Cut::before_commit &&
                (cut == Cut::none || is_outbound || !contains(bytes, "COMMIT"));
      is_open ? void(send(is_outbound ? server : client, bytes.data(), size, MSG_NOSIGNAL)) : void(++cuts);
    }
    close(client);
    close(server);
  }

  int listener_;
  int port_ = 0;
  std::mutex mutex_;
  Cut when_ = Cut::none;
  std::string text_;
  std::list<std::jthread> pumps_;
  std::jthread acceptor_;
};

}  // namespace testing
