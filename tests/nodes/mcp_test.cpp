#include "support/mock_server.hpp"

namespace testing {
namespace {

std::string result_for(const sg::Json& id, const std::string& result) {
  return sg::concat(R"({"jsonrpc":"2.0","id":)", sg::dump_json(id), R"(,"result":)", result, '}');
}

TEST_CASE("an older server's paging, pings, broken streams and ended sessions are all handled") {
  Counter sessions = 0;
  Counter resumptions = 0;
  sg::Json waiting_call;
  const MockServer server([&](Exchange& exchange) {
    if (exchange.method == "DELETE") return exchange.reply(200, "");
    if (exchange.method == "GET" && ++resumptions == 1) return exchange.stream({": nothing new\n\nid: e2\ndata: half"});
    if (exchange.method == "GET")
      return exchange.stream(as_events({result_for(waiting_call, R"({"content":[],"structuredContent":{"n":1}})")}));
    const sg::JsonObject message = exchange.json().as_object();
    if (!message.contains("id") || !message.contains("method")) return exchange.reply(202, "");
    const sg::Json& id = message.at("id");
    const sg::Json& method = message.at("method");
    if (method == "server/discover") return exchange.reply(400, "Bad Request");
    if (method == "initialize")
      return exchange.reply(200, result_for(id, R"({"protocolVersion":"2025-06-18"})"),
                            {{"Mcp-Session-Id", std::to_string(++sessions)}});
    if (method == "tools/list") {
      return exchange.reply(200,
                            result_for(id, message.at("params").as_object().contains("cursor")
                                               ? R"({"tools":[{"name":"a_b","annotations":{"readOnlyHint":true}}]})"
                                               : R"({"tools":[{"name":"a.b"}],"nextCursor":""})"));
    }
    if (exchange.request.header("mcp-session-id") == "1") return exchange.reply(404, "");
    waiting_call = id;
    exchange.stream(
        {"id: e1\nretry: 1\ndata:\n\n", as_events({R"({"jsonrpc":"2.0","id":"s1","method":"ping"})"}).front()});
  });
  {
    const sg::McpClient client({.url = server.url(), .allow = {"a.b"}}, isolated());
    const std::vector<sg::Tool> tools = client.tools();
    CHECK((tools.at(0).spec.name == "a_b" && !tools.at(0).options.requires_approval &&
           tools.at(1).spec.name == "a_b_2" && tools.at(1).options.requires_approval));
    CHECK(client.call("a.b", sg::JsonObject{}).text == R"({"n":1})");
    CHECK((sessions == 2 && client.protocol_version() == "2025-06-18"));
  }
  std::vector<Exchange> seen = server.seen();
  std::erase_if(seen, [](const Exchange& exchange) { return exchange.request.header("mcp-session-id") != "2"; });
  CHECK(seen.at(seen.size() - 4).json() == sg::parse_json(R"({"jsonrpc":"2.0","id":"s1","result":{}})"));
  CHECK(seen.at(seen.size() - 3).request.header("last-event-id") == "e1");
  CHECK(seen.at(seen.size() - 2).request.header("last-event-id") == "e1");
  CHECK((seen.back().method == "DELETE" && seen.back().request.header("mcp-session-id") == "2" &&
         seen.back().request.header("mcp-protocol-version") == "2025-06-18"));
}

TEST_CASE("a newer server gets its headers and its request state back") {
  const MockServer server([](Exchange& exchange) {
    const sg::Json message = exchange.json();
    const std::string method = exchange.request.header("mcp-method");
    const std::string result =
        method == "server/discover" ? R"({"supportedVersions":["2026-07-28"]})"
        : method == "tools/list"
            ? R"({"tools":[{"name":"天気","inputSchema":{"type":"object","properties":{"region":{"x-mcp-header":"Region"}}}}]})"
        : !contains(exchange.request.body, "opaque")
            ? R"({"resultType":"input_required","requestState":"opaque"})"
            : R"({"content":[{"type":"image","mimeType":"image/png","data":"eA=="}],"isError":true})";
    exchange.reply(200, result_for(message.at("id"), result));
  });
  const sg::ToolResult result = sg::McpClient({.url = server.url(), .key_env = "KEY"}, isolated({{"KEY", secret}}))
                                    .call("天気", sg::JsonObject{{"region", "eu"}});
  CHECK((result.is_error && result.images == Strings{"data:image/png;base64,eA=="}));
  const sg::HttpResponse headers = server.seen().back().request;
  CHECK((headers.header("mcp-name") == "=?base64?5aSp5rCX?=" && headers.header("mcp-param-region") == "eu" &&
         headers.header("authorization") == "Bearer " + secret));
}

/// A newer server that lists `tools`, and answers every call with `content`.
MockServer::Handler offering(const std::string& tools, const std::string& content = "[]") {
  return [=](Exchange& exchange) {
    const std::string method = exchange.request.header("mcp-method");
    exchange.reply(200, result_for(exchange.json().at("id"),
                                   method == "server/discover" ? R"({"supportedVersions":["2026-07-28"]})"
                                   : method == "tools/list"    ? R"({"tools":)" + tools + '}'
                                                               : R"({"content":)" + content + '}'));
  };
}

TEST_CASE("a model is offered one plain object for each tool, and no tool that runs only as a task") {
  const MockServer server(offering(R"([{"name":"bare"}, {"name":"task","execution":{"taskSupport":"required"}},
    {"name":"union","execution":{"taskSupport":"optional"},"inputSchema":{
      "properties":{"id":{"type":"string"}}, "required":["id"], "not":{"required":["x"]}, "enum":[{}],
      "oneOf":[{"properties":{"do":{"const":"get"},"id":{"minLength":1}}}, {"$ref":"#/$defs/put"}, {"$ref":"#"}, {"$ref":"#/absent"}],
      "allOf":[{"anyOf":[{"properties":{"do":{"const":"get"},"n":{"type":"integer"}}}]}],
      "$defs":{"put":{"properties":{"do":{"const":"put"}}}}}}])"));
  const std::vector<sg::Tool> tools = sg::McpClient({.url = server.url()}, isolated()).tools();
  REQUIRE(tools.size() == 2);
  CHECK(tools[0].spec.parameters == sg::parse_json(R"({"type":"object","properties":{}})"));
  CHECK(tools[1].spec.parameters == sg::parse_json(R"({"type":"object", "required":["id"],
    "properties":{"id":{"type":"string"},"do":{"anyOf":[{"const":"get"},{"const":"put"}]},"n":{"type":"integer"}},
    "$defs":{"put":{"properties":{"do":{"const":"put"}}}}})"));
}

TEST_CASE("an empty argument still has its header") {
  const MockServer server(
      offering(R"([{"name":"t","inputSchema":{"properties":{"region":{"x-mcp-header":"Region"}}}}])"));
  (void)sg::McpClient({.url = server.url()}, isolated()).call("t", sg::JsonObject{{"region", ""}});
  CHECK(server.seen().back().request.header("mcp-param-region") == R"(=?base64??=)");
}

TEST_CASE("an image that a model would refuse becomes a note") {
  const std::string data(std::size_t{10} << 20U, 'A');
  const MockServer server(offering("[]", R"([{"type":"image","mimeType":"image/png","data":")" + data + R"("}])"));
  const sg::ToolResult result = sg::McpClient({.url = server.url()}, isolated()).call("t", sg::JsonObject{});
  CHECK((result.images.empty() && result.text == "[image image/png, too large to show]"));
}

TEST_CASE("a command that is missing, exits or stays silent is a clear error, and gets no keys") {
  const TempDir folder;
  const auto failure = [&](Strings command) {
    const sg::McpClient client({.command = std::move(command), .pass_env = {"WANTED"}, .timeout_seconds = 0.2},
                               isolated({{"WANTED", "yes"}, {"OPENAI_API_KEY", secret}}));
    return std::string(thrown_by<sg::McpError>([&] { (void)client.tools(); }).what());
  };
  CHECK(contains(failure({folder / "absent"}), "cannot start"));
  CHECK(contains(failure({"/bin/sh", "-c", "exit 1"}), "/bin/sh"));
  CHECK(
      contains(failure({"/bin/sh", "-c", "env > " + (folder / "env").string() + "; echo a log line; cat > /dev/null"}),
               "did not reply in time"));
  CHECK((contains(read_file(folder / "env"), "WANTED=yes") && !contains(read_file(folder / "env"), "MARKER")));
}

}  // namespace
}  // namespace testing
