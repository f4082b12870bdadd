// Real servers on loopback, from scripts/install-services. tiny.gguf has hand-set weights: the server's HTTP, grammar
// and tool-call parsing are real, and the words are fixed. STEPGRAPH_TEST_MODEL_URL names a running server to use
// instead of Ollama, which must serve that file as the model "tiny".

#include <stepgraph/agent.hpp>
#include <stepgraph/testing.hpp>

#include "services.hpp"

namespace testing {
namespace {

struct City {
  std::string city;
};
BOOST_DESCRIBE_STRUCT(City, (), (city))
struct Verdict {
  std::string answer;
};
BOOST_DESCRIBE_STRUCT(Verdict, (), (answer))

void check_model_server(const std::string& url) {
  const sg::Config config = providers_at(url, {.max_tokens = 64});
  for (const std::string& format : wire_formats) {
    CAPTURE(format);
    Strings asked;
    const sg::Tool weather = sg::tool("get_weather", "Current weather for a city",
                                      [&](const City& place) { return asked.push_back(place.city), "sunny"; });
    const auto agent = sg::react_agent(config.model(format + ":tiny"), {.system = "Be brief.", .tools = {weather}})
                           .compile({.checkpointer = sg::memory_checkpointer()});
    Strings tokens;
    const auto done = agent.stream(
        sg::say("Weather in Paris?"), sg::StreamMode::tokens,
        [&](const sg::Event& event) { tokens.push_back(sg::from_json<std::string>(event.data)); }, on_t);
    CHECK(asked == Strings{"Paris"});
    CHECK(done.values.answer == "Hello from a tiny model 你好.");
    CHECK((tokens.size() > 1 && sg::join(tokens, "") == done.values.answer));
    const sg::Usage usage = sg::total(done.usage);
    CHECK((usage.calls == 2 && usage.estimated_calls == 0 && usage.input_tokens > 100));
    CHECK(agent.invoke(sg::say("Thanks"), on_t).values.outcome == sg::AgentOutcome::answered);
    CHECK(thrown_by<sg::ModelError>([&] {
            (void)config.model(format + ":tiny")->chat({.messages = {sg::user("Hi")}, .max_tokens = 3});
          }).kind == sg::ModelError::Kind::cut_off);
  }
  CHECK(config.model("chat:tiny")->ask<Verdict>({.messages = {sg::user("Yes or no?")}}).answer == "yes");
}

TEST_CASE("an agent completes a streamed tool loop on a real model server, in all three formats") {
  if (const auto running = sg::Environment().get("STEPGRAPH_TEST_MODEL_URL")) return check_model_server(*running);
  if (skipped()) return;
  const TempDir home;
  const std::string variables = sg::concat("HOME=", home.path().string(), " OLLAMA_NO_CLOUD=1 OLLAMA_HOST=");
  const Server ollama(variables + "127.0.0.1:{port} " + services + "bin/ollama serve");
  REQUIRE(start(variables + ollama.url() + ' ' + services +
                "bin/ollama create tiny -f " SOURCE_DIR "/tests/models/Modelfile")
              .wait() == 0);
  check_model_server(ollama.url());
}

/// Has an agent on a scripted model call one of the server's tools, approving if it is asked to.
sg::Message call_through_agent(const sg::McpClient& client, const std::string& tool, const std::string& arguments,
                               bool expects_gate) {
  const auto model = sg::scripted_model({sg::assistant("", {{"c1", tool, arguments}}), sg::assistant("done")});
  const auto agent =
      sg::react_agent(model, {.tool_sources = {client}}).compile({.checkpointer = sg::memory_checkpointer()});
  auto state = agent.invoke(sg::say("Go"));
  if (expects_gate) state = agent.approve(request_of(state));
  return state.values.messages.at(2);
}

void check_echo(sg::McpServer server, const std::string& version) {
  const sg::McpClient client(std::move(server));
  CHECK(call_through_agent(client, "echo", R"({"message": "熱い"})", true).text.ends_with("熱い"));
  CHECK(call_through_agent(client, "echo", "{}", true).is_error);
  CHECK(client.protocol_version() == version);
}

TEST_CASE("an agent uses the reference MCP server over stdio and HTTP") {
  if (skipped()) return;
  const std::string everything = mcp_packages + "server-everything/dist/index.js";
  const Server http("PORT={port} node --require " SOURCE_DIR "/tests/models/loopback.cjs " + everything +
                    " streamableHttp");
  for (const sg::McpServer& server :
       {sg::McpServer{.command = {"node", everything, "stdio"}}, sg::McpServer{.url = http.url() + "/mcp"}}) {
    check_echo(server, "2025-11-25");
    const sg::McpClient client(server);
    CHECK(contains(client.call("get-structured-content", sg::JsonObject{{"location", "Chicago"}}).text, "temperature"));
    std::stop_source stop;
    const std::jthread stopper([&] { std::this_thread::sleep_for(100ms), stop.request_stop(); });
    CHECK(contains(thrown_by<sg::McpError>([&] {
                     (void)client.call("trigger-long-running-operation", sg::JsonObject{{"duration", 20}, {"steps", 1}},
                                       stop.get_token());
                   }).what(),
                   "unknown"));
    CHECK(client.call("echo", sg::JsonObject{{"message", "still here"}}).text.ends_with("still here"));
  }
}

TEST_CASE("an agent uses a server of the newer MCP era over stdio and HTTP") {
  if (skipped()) return;
  const std::string modern = services + "modern-server.mjs";
  check_echo({.command = {"node", modern}}, "2026-07-28");
  const Server http("node " + modern + " {port}");
  check_echo({.url = http.url() + "/mcp"}, "2026-07-28");
}

TEST_CASE("the filesystem MCP server reads when allowed, and writes only on approval") {
  if (skipped()) return;
  const TempDir folder;
  const sg::McpClient client({.command = {"node", mcp_packages + "server-filesystem/dist/index.js", folder.path()},
                              .allow = {"read_text_file"},
                              .prefix = "fs_"});
  const std::string path = sg::concat(R"({"path": ")", (folder / "note.txt").string(), '"');
  call_through_agent(client, "fs_write_file", path + R"(, "content": "tea"})", true);
  CHECK(call_through_agent(client, "fs_read_text_file", path + "}", false).text == "tea");
}

}  // namespace
}  // namespace testing
