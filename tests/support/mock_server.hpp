#pragma once

#include <openssl/types.h>

#include <mutex>
#include <stepgraph/config.hpp>

#include "testing.hpp"

namespace testing {

/// One request to a `MockServer`, and the means to answer it.
struct Exchange {
  std::string method;
  std::string target;
  sg::HttpResponse request;  ///< Its headers and body.
  int number = 0;            ///< From 0, over the server's life.
  std::function<void(std::string_view)> write;
  /// Returns once the client has closed the connection.
  std::function<void()> stall;
  bool hang_up = false;
  bool start_tls = false;

  [[nodiscard]] sg::Json json() const { return sg::parse_json(request.body); }
  void reply(int status, std::string_view body, const sg::Headers& headers = {}) const;
  /// Starts a stream of events, and sends each piece as a chunk of its own.
  void stream(const Strings& pieces, bool ends = true) const;
};

/// An HTTP server on loopback whose every answer is scripted.
class MockServer {
 public:
  using Handler = std::function<void(Exchange&)>;

  /// With `certified_name`, it speaks TLS under a new self-signed certificate for that name: at once, or with
  /// `tunnels` after a handler sets `start_tls`, as a proxy's far end would.
  explicit MockServer(Handler handler, const std::string& certified_name = {}, bool tunnels = false);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return sg::concat("http://127.0.0.1:", port_); }
  [[nodiscard]] std::filesystem::path certificate() const { return folder_ / "certificate.pem"; }
  [[nodiscard]] std::vector<Exchange> seen() const;
  [[nodiscard]] int connections() const { return connections_; }

 private:
  void serve(int socket);

  Handler handler_;
  bool tunnels_;
  TempDir folder_;
  std::shared_ptr<SSL_CTX> tls_;
  int listener_;
  int port_ = 0;
  Counter connections_ = 0;
  mutable std::mutex mutex_;
  std::vector<Exchange> seen_;
  std::vector<std::pair<int, std::thread>> clients_;
  std::thread acceptor_;
};

/// A loopback port that nothing listened on a moment ago.
inline int free_port() { return MockServer({}).port(); }

/// Each JSON text as a server-sent event.
inline Strings as_events(const Strings& texts) {
  Strings events;
  for (const std::string& text : texts) events.push_back("data: " + text + "\n\n");
  return events;
}

/// HTTP options that see none of the process's variables, and note their retries' delays instead of waiting.
inline sg::HttpOptions isolated(std::map<std::string, std::string> variables = {},
                                std::vector<sg::Duration>* delays = nullptr) {
  return {.environment = sg::Environment(std::move(variables)),
          .sleep = [delays](sg::Duration delay, const std::stop_token&) {
            if (delays != nullptr) delays->push_back(delay);
            return true;
          }};
}

inline const std::string secret = "sk-MARKER-0123456789";

/// The providers "chat", "responses" and "messages", each speaking that format to `url` with the key `secret`.
inline sg::Config providers_at(const std::string& url, sg::Profile profile = {},
                               std::vector<sg::Duration>* delays = nullptr) {
  return sg::Config({.providers = {{"chat", {sg::Api::chat, url + "/v1", "KEY"}},
                                   {"responses", {sg::Api::responses, url + "/v1", "KEY"}},
                                   {"messages", {sg::Api::messages, url, "KEY"}}},
                     .prices = {{"chat:priced", {2, 10, 0.2, {}}}, {"messages:priced", {2, 10, 0.2, 2.5}}},
                     .defaults = std::move(profile)},
                    isolated({{"KEY", secret}}, delays));
}

inline const Strings wire_formats{"chat", "responses", "messages"};

template <class E>
E thrown_by(const std::function<void()>& call) {
  try {
    call();
  } catch (const E& error) {
    return error;
  }
  throw std::logic_error("the call did not throw");
}

}  // namespace testing
