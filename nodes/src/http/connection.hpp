#pragma once

#include "route.hpp"

// The one place that includes Beast and Asio, which are slow to compile.

namespace stepgraph::detail {

class Trust;
/// The system's certificate authorities, and those in `ca_file`.
[[nodiscard]] std::shared_ptr<Trust> load_trust(const std::filesystem::path& ca_file);

/// A connection to one origin, for one thread at a time. Every failure is an `HttpError`, after which it is of no use.
class HttpConnection {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// `trust` is null for plain HTTP.
  HttpConnection(const Route& route, std::shared_ptr<Trust> trust, Deadline deadline, const std::stop_token& stop);
  ~HttpConnection();

  [[nodiscard]] HttpResponse exchange(const Route& route, const HttpRequest& request, Deadline deadline);
  /// Whether the last response was read to its end, and the server has not closed or sent anything since.
  [[nodiscard]] bool is_reusable() const;

 private:
  class Socket;
  std::unique_ptr<Socket> socket_;
};

}  // namespace stepgraph::detail
