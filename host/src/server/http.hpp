#pragma once

#include <condition_variable>
#include <stepgraph/http.hpp>

namespace stepgraph::host {

/// An answer that no `Errc` stands for.
struct Refusal : std::runtime_error {
  Refusal(int code, const std::string& message) : std::runtime_error(message), status(code) {}
  int status;
};

/// One request, and the means to answer it once.
class Exchange {
 public:
  std::string method;
  std::vector<std::string> path;  ///< Its decoded segments.
  Headers query;
  Headers reply_headers;

  /// Empty if there is none.
  [[nodiscard]] virtual std::string_view header(std::string_view name) const = 0;
  /// Read only when it is asked for, so that a stranger's never is. Throws `Refusal`.
  [[nodiscard]] virtual const std::string& body() = 0;

  virtual void reply(int status, std::string body, std::string_view type = "application/json") = 0;
  /// Starts a reply with status 200 that `send` continues. It ends when the handler returns.
  virtual void open_stream(std::string_view type) = 0;
  /// Returns false once the client is gone, or has stopped reading.
  virtual bool send(std::string_view piece) = 0;
  [[nodiscard]] virtual bool is_client_there() const = 0;
  /// 0 until a reply has begun.
  [[nodiscard]] virtual int status() const = 0;

 protected:
  ~Exchange() = default;
};

struct HttpLimits {
  std::size_t connections;
  std::size_t body_bytes;
};

/// HTTP/1.1 with a thread for each connection, so that handlers are plain blocking code.
class HttpServer {
 public:
  /// Listens at once. Throws `Errc::invalid_input` if it cannot.
  HttpServer(const std::string& host, int port, HttpLimits limits, std::function<void(Exchange&)> handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Waits for the handlers that still run.
  ~HttpServer();

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::size_t connections() const;
  /// Accepts connections until `stop`, and then closes the port and each connection that falls idle.
  void run(const std::stop_token& stop);

 private:
  void admit(int socket);

  HttpLimits limits_;
  std::function<void(Exchange&)> handler_;
  int listener_ = -1;
  int port_ = 0;
  std::atomic<bool> closing_ = false;
  mutable std::mutex mutex_;
  std::condition_variable connection_ended_;
  std::size_t connections_ = 0;
};

[[nodiscard]] std::string error_body(std::string_view message);

}  // namespace stepgraph::host
