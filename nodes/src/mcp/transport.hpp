#pragma once

#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/mcp.hpp>

namespace stepgraph::detail {

/// One JSON-RPC message to send, and what HTTP says about it besides.
struct Outgoing {
  JsonObject message;
  Headers headers{};
  Duration timeout{};
  std::stop_token stop{};
};

/// No reply came in time, or the caller stopped waiting. The server may still be working.
struct NoReply : McpError {
  using McpError::McpError;
};

/// The server or the session had gone before the message was taken in, so it is safe to connect and send it again.
struct Disconnected : McpError {
  using McpError::McpError;
};

inline constexpr std::size_t max_mcp_message = std::size_t{64} << 20U;

/// Carries messages to one server. Safe to share between threads.
class Transport {
 public:
  virtual ~Transport() = default;
  /// Returns the reply with the message's id, or null at once for a message that has none.
  virtual Json send(const Outgoing& outgoing) = 0;
};

[[nodiscard]] std::unique_ptr<Transport> stdio_transport(const McpServer& server, const Environment& environment);
[[nodiscard]] std::unique_ptr<Transport> http_transport(const McpServer& server, const HttpOptions& options);

/// The reply to a request from the server. This client offers nothing but `ping`.
[[nodiscard]] inline JsonObject reply_to_server(const Json& request) {
  if (member(request, "method") == "ping")
    return {{"jsonrpc", "2.0"}, {"id", request.at("id")}, {"result", JsonObject{}}};
  return {{"jsonrpc", "2.0"},
          {"id", request.at("id")},
          {"error", JsonObject{{"code", -32601}, {"message", "Method not found"}}}};
}

[[nodiscard]] inline bool is_request(const Json& message) {
  return member(message, "method").is_string() && !member(message, "id").is_null();
}

}  // namespace stepgraph::detail
