#include "link.hpp"

#include "../http/route.hpp"

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view modern_version = "2026-07-28";
constexpr std::array<std::string_view, 4> legacy_versions{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};

JsonObject client_info() { return {{"name", "stepgraph"}, {"version", STEPGRAPH_VERSION}}; }

std::string header_value(const std::string& text) {
  // An empty header would not be sent.
  const bool plain = !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return c >= ' ' && c < 0x7f; });
  return plain && !text.starts_with(' ') && !text.ends_with(' ') && !text.starts_with("=?base64?")
             ? text
             : concat("=?base64?", base64(text), "?=");
}

/// The arguments that a tool's schema wants repeated as headers.
void add_argument_headers(Headers& headers, const Json& schema, const Json& value) {
  if (const std::string name = text_member(schema, "x-mcp-header"); !name.empty() && !value.is_null()) {
    headers.emplace_back("Mcp-Param-" + name, header_value(as_text(value)));
  }
  if (!value.is_object()) return;
  for (const auto& [key, inner] : value.get_object())
    add_argument_headers(headers, member(member(schema, "properties"), key), inner);
}

Json result_of(const Json& reply, std::string_view method) {
  const Json& error = member(reply, "error");
  if (error.is_null()) return member(reply, "result");
  throw McpError(concat("the MCP server refused ", method, ": ", text_member(error, "message")));
}

}  // namespace

Link::Link(const McpServer& server, const HttpOptions& http, const std::stop_token& stop)
    : transport_(server.command.empty() ? http_transport(server, http) : stdio_transport(server, http.environment)),
      over_http_(server.command.empty()),
      timeout_(std::chrono::duration_cast<Duration>(
          std::chrono::duration<double>(std::clamp(server.timeout_seconds, 0.0, 1e7)))),
      version_(modern_version) {
  try {
    if (speaks_modern(stop)) return;
  } catch (const McpError&) {
    // Some older servers exit at a request that comes before `initialize`.
    if (over_http_ || stop.stop_requested()) throw;
    transport_ = stdio_transport(server, http.environment);
  }
  initialize(stop);
}

bool Link::is_modern() const { return version_ == modern_version; }

bool Link::speaks_modern(const std::stop_token& stop) {
  Json reply;
  try {
    reply = exchange("server/discover", {}, std::min<Duration>(timeout_, 10s), stop);
  } catch (const NoReply&) {
    if (stop.stop_requested()) throw;
    return false;
  }
  const Json& error = member(reply, "error");
  const Json& code = member(error, "code");
  if (code == -32020 || code == -32021) (void)result_of(reply, "server/discover");
  const JsonArray& offered = code == -32022 ? list_member(member(error, "data"), "supported")
                                            : list_member(member(reply, "result"), "supportedVersions");
  const auto offers = [&](std::string_view version) { return std::ranges::count(offered, Json(version)) > 0; };
  if (!offered.empty() && !offers(modern_version) && std::ranges::none_of(legacy_versions, offers)) {
    throw McpError(concat("the MCP server speaks only the versions ", dump_json(offered)));
  }
  return offers(modern_version);
}

void Link::initialize(const std::stop_token& stop) {
  version_.clear();
  const JsonObject hello{
      {"protocolVersion", legacy_versions.front()}, {"capabilities", JsonObject{}}, {"clientInfo", client_info()}};
  version_ = text_member(result_of(exchange("initialize", hello, timeout_, stop), "initialize"), "protocolVersion");
  if (std::ranges::count(legacy_versions, version_) == 0)
    throw McpError(concat("the MCP server speaks the unknown version ", quote(version_)));
  notify("notifications/initialized", {});
}

void Link::notify(const std::string& method, JsonObject params) {
  transport_->send({{{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}},
                    {{"MCP-Protocol-Version", version_}},
                    2s});
}

Json Link::exchange(const std::string& method, JsonObject params, Duration timeout, const std::stop_token& stop,
                    const Json& schema) {
  Headers headers{{"MCP-Protocol-Version", version_}};
  if (is_modern()) {
    headers.emplace_back("Mcp-Method", method);
    if (params.contains("name"))
      headers.emplace_back("Mcp-Name", header_value(from_json<std::string>(params.at("name"))));
    if (params.contains("arguments")) add_argument_headers(headers, schema, params.at("arguments"));
    params["_meta"] = JsonObject{{"io.modelcontextprotocol/protocolVersion", version_},
                                 {"io.modelcontextprotocol/clientCapabilities", JsonObject{}},
                                 {"io.modelcontextprotocol/clientInfo", client_info()}};
  }
  const std::int64_t id = ++last_id_;
  try {
    return transport_->send({{{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", std::move(params)}},
                             std::move(headers),
                             timeout,
                             stop});
  } catch (const NoReply& silence) {
    // In the newer era, closing the HTTP response has cancelled it already.
    try {
      if (method.starts_with("tools/") && !(over_http_ && is_modern()))
        notify("notifications/cancelled", {{"requestId", id}, {"reason", "not waited for"}});
    } catch (const McpError&) {  // NOLINT(bugprone-empty-catch): the silence is the news.
    }
    throw NoReply(concat(silence.what(), ", so the outcome of ", method, " is unknown"));
  }
}

Json Link::request(const std::string& method, JsonObject params, const std::stop_token& stop, const Json& schema) {
  constexpr int max_rounds = 10;
  for (int round = 0; round < max_rounds; ++round) {
    Json result = result_of(exchange(method, params, timeout_, stop, schema), method);
    if (member(result, "resultType") != "input_required") return result;
    const JsonObject* wanted = member(result, "inputRequests").if_object();
    if (wanted != nullptr && !wanted->empty()) break;
    params["requestState"] = member(result, "requestState");
  }
  throw McpError(concat("the MCP server wants more input for ", method, ", which this client cannot give"));
}

}  // namespace stepgraph::detail
