#pragma once

#include <memory>
#include <stepgraph/environment.hpp>
#include <stepgraph/time.hpp>
#include <stop_token>
#include <vector>

namespace stepgraph {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct HttpResponse {
  int status = 0;
  Headers headers{};
  std::string body{};

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  /// Empty if there is none. Letter case does not matter.
  [[nodiscard]] std::string header(std::string_view name) const;
};

struct HttpRequest {
  std::string method = "POST";
  std::string url{};
  Headers headers{};
  std::string body{};

  Duration timeout = std::chrono::minutes(10);      ///< Of each attempt.
  Duration idle_timeout = std::chrono::minutes(5);  ///< Of silence.
  std::size_t max_response_bytes = std::size_t{256} << 20U;
  std::stop_token stop{};
  /// After a failed connection, a timeout, 408, 409, 429 or 5xx. Only for a request that is safe to repeat.
  int retries = 0;
  /// Vetoes a retry, as for a quota error.
  std::function<bool(const HttpResponse&)> is_final{};
  /// Takes a 2xx body piece by piece, in place of `HttpResponse::body`, until it returns false.
  /// Once it has had a piece, nothing is retried.
  std::function<bool(const HttpResponse& head, std::string_view piece)> on_data{};
};

/// A request that got no whole response. The message names the host, and never the path or query, which may be secret.
class HttpError : public std::runtime_error {
 public:
  enum class Kind { bad_request, connection, certificate, timeout, cancelled, too_large };

  HttpError(Kind cause, const std::string& message, bool was_sent)
      : std::runtime_error(message), kind(cause), sent(was_sent) {}

  Kind kind;
  bool sent;  ///< False only if the server certainly got none of the request.
};

struct HttpOptions {
  /// For `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either case. Loopback is never proxied.
  Environment environment{};
  /// Certificates to trust in addition to the system's.
  std::filesystem::path ca_file{};
  Duration connect_timeout = std::chrono::seconds(30);
  /// Waits out a retry's delay, and returns false if stopped. Tests supply their own.
  std::function<bool(Duration, const std::stop_token&)> sleep{};
};

/// HTTP/1.1 with verified TLS. It reuses connections and follows no redirect. Safe to share between threads.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options = {});

  /// Returns the last response, whatever its status. Throws `HttpError`.
  [[nodiscard]] HttpResponse send(const HttpRequest& request) const;
  /// `HttpOptions::sleep`, for callers with retries of their own.
  [[nodiscard]] bool sleep(Duration duration, const std::stop_token& stop) const;

 private:
  class Pool;
  std::shared_ptr<Pool> pool_;
};

}  // namespace stepgraph
