#pragma once

#include "wire.hpp"

namespace stepgraph::detail {

/// A provider's server, with its key. Every failure is a `ModelError` that names the model and never holds the key.
struct Service {
  std::string name;  ///< "provider:model".
  Api api;
  std::string base_url;
  std::string key;
  Headers headers;
  HttpClient http;
  Duration timeout;
  int retries;

  [[nodiscard]] const Wire& wire() const;
  [[nodiscard]] HttpRequest request(std::string method, std::string_view path, const std::stop_token& stop) const;
  /// Returns only a 2xx response.
  HttpResponse send(const HttpRequest& request) const;  // NOLINT(modernize-use-nodiscard)
  /// What an error body or event says, in any provider's shape. Empty if `body` is no error.
  [[nodiscard]] std::string error_in(const Json& body) const;
  [[nodiscard]] std::string redacted(std::string_view text) const;
  [[noreturn]] void fail(ModelError::Kind kind, std::string_view problem, int status = 0) const;
};

/// For an error that came under status 200. Once there is output, which is billed, it is never `unavailable`.
[[nodiscard]] ModelError::Kind kind_of_error(const Json& body, bool after_output);

struct ResolvedProvider {
  Service service;
  bool native;
};

/// The provider of "provider:model", from the settings, the environment and the built-in ones.
/// Throws `ModelError`, saying what to set.
[[nodiscard]] ResolvedProvider resolve_provider(const Config& config, const std::string& name);

}  // namespace stepgraph::detail
