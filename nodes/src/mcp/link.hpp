#pragma once

#include "transport.hpp"

namespace stepgraph::detail {

/// A connection to one server, in whichever era of the protocol it speaks. Safe to share between threads.
class Link {
 public:
  Link(const McpServer& server, const HttpOptions& http, const std::stop_token& stop);

  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] bool is_modern() const;
  /// Returns the result, or throws `McpError`. `schema` is that of the tool being called, if one is.
  Json request(const std::string& method, JsonObject params, const std::stop_token& stop, const Json& schema = {});

 private:
  Json exchange(const std::string& method, JsonObject params, Duration timeout, const std::stop_token& stop,
                const Json& schema = {});
  void notify(const std::string& method, JsonObject params);
  bool speaks_modern(const std::stop_token& stop);
  void initialize(const std::stop_token& stop);

  std::unique_ptr<Transport> transport_;
  bool over_http_;
  Duration timeout_;
  std::string version_;
  std::atomic<std::int64_t> last_id_ = 0;
};

}  // namespace stepgraph::detail
