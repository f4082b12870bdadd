#pragma once

#include <stepgraph/http.hpp>
#include <stepgraph/tool.hpp>

namespace stepgraph {

/// How to reach an MCP server: a `command` to start, or a `url`.
struct McpServer {
  std::vector<std::string> command{};
  /// The variables that the command gets, besides `PATH`, `HOME` and the like. Keys do not reach it otherwise.
  std::vector<std::string> pass_env{};
  std::string url{};
  /// The variable that holds the URL's bearer token.
  std::string key_env{};
  /// The tools that run without approval. "*" is all of them. A server's own hints are not trusted.
  std::vector<std::string> allow{};
  /// Goes before each tool's name, to keep two servers' tools apart.
  std::string prefix{};
  double timeout_seconds = 60;
  /// The allowed tools do no harm, so an evaluation may run them.
  bool in_rehearsal = false;
};
BOOST_DESCRIBE_STRUCT(McpServer, (), (command, pass_env, url, key_env, allow, prefix, timeout_seconds, in_rehearsal))

/// The server could not be reached, or broke the protocol.
class McpError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A client for servers of either protocol era. It connects when first used, and again if the server goes away.
/// Copies share the connection, and are safe to use from many threads.
class McpClient {
 public:
  explicit McpClient(McpServer server, HttpOptions http = {});

  /// The server's tools, with names and schemas that models accept. Those that run only as MCP tasks are left out.
  [[nodiscard]] std::vector<Tool> tools(const std::stop_token& stop = {}) const;
  /// So that a client is a `ToolSource`.
  std::vector<Tool> operator()(const std::stop_token& stop) const { return tools(stop); }
  /// Calls a tool by the server's own name for it.
  [[nodiscard]] ToolResult call(const std::string& name, const Json& arguments, const std::stop_token& stop = {}) const;
  [[nodiscard]] std::string protocol_version(const std::stop_token& stop = {}) const;

 private:
  class Session;
  std::shared_ptr<Session> session_;
};

}  // namespace stepgraph
