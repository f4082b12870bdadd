#pragma once

#include <stepgraph/http.hpp>

namespace stepgraph::detail {

struct Endpoint {
  std::string host;  ///< An IPv6 address has no brackets.
  std::string port;

  [[nodiscard]] std::string authority() const;
};

/// How a request reaches its URL.
struct Route {
  bool secure = false;
  Endpoint origin;
  std::string host_header;
  std::string target;         ///< The path and query.
  std::string authorization;  ///< From a user and password in the URL.
  std::optional<Endpoint> proxy;
  std::string proxy_authorization;
};

/// Throws `HttpError`.
[[nodiscard]] Route find_route(const std::string& url, const Environment& environment);

[[nodiscard]] bool is_loopback_url(const std::string& url);
[[nodiscard]] std::string base64(std::string_view bytes);
/// `text` as one segment of a URL's path.
[[nodiscard]] std::string url_segment(std::string_view text);

}  // namespace stepgraph::detail
