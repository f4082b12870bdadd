#include <stepgraph/testing.hpp>

#include "replies.hpp"

namespace testing {
namespace {

TEST_CASE("a profile lies over the defaults, and keys come from .env") {
  const MockServer server([](Exchange& exchange) { exchange.stream(chat_answer("ok")); });
  const TempDir folder;
  folder.write(".env", "# keys\r\nexport STEPGRAPH_TEST_KEY = \"from file\" # comment\r\n");
  const auto file = folder.write(
      "stepgraph.yaml", "providers:\n  local: {base_url: '" + server.url() + R"(/', key_env: STEPGRAPH_TEST_KEY}
defaults:
  model: local:big
  max_tokens: 100
  tiers: {cheap: local:small}
  budget: {tokens: 5000}
profiles:
  development: {temperature: 0.5, log_level: info, log_file: logs/run.log, record: calls.jsonl}
  production: {model: cheap, max_turns: 7, budget: {money: 2.5}, timeout_seconds: 30}
  test: {model: "replay:calls.jsonl"}
  empty:
)");
  const sg::Config development = sg::Config::load(file);
  CHECK(!std::filesystem::exists(folder / "logs"));
  development.use_log();
  CHECK(development.model("strong")->chat(hello).message.text == "ok");
  const Exchange request = server.seen().at(0);
  CHECK((request.request.header("authorization") == "Bearer from file" && request.target == "/chat/completions"));
  CHECK((request.json().at("model") == "big" && request.json().at("temperature") == 0.5 &&
         request.json().at("max_tokens") == 100));
  CHECK(contains(read_file(folder / "logs/run.log"), "local:big: complete, 1000 tokens in"));
  CHECK(!contains(read_file(folder / "logs/run.log") + read_file(folder / "calls.jsonl"), "from file"));
  sg::Config().use_log();

  const sg::ModelSettings production = sg::Config::load(file, "production").model()->settings();
  CHECK((production.name == "local:small" && production.max_turns == 7 && !production.temperature &&
         production.budget == sg::Budget{2.5, 5000}));
  CHECK(sg::Config::load(file, "empty").model()->settings().name == "local:big");

  const sg::Config test = sg::Config::load(file, "test");
  CHECK(test.model()->chat(hello).message.text == "ok");
  CHECK(contains(model_error(test, "", {.messages = {sg::user("New")}}).what(), "record it again"));
  CHECK(server.seen().size() == 1);
  CHECK_ERROR(sg::Config::load(file, "staging"), invalid_input, "has no \"staging\"");
}

TEST_CASE("a wrong key or value in the configuration is refused by name") {
  const TempDir folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"modle: x", "unknown field \"modle\""},
      {"profiles: {production: {max_token: 5}}", "/profiles/production has the unknown field \"max_token\""},
      {"defaults: {max_tokens: lots}", "/defaults/max_tokens must be a whole number"},
      {"defaults: {max_turns: 0}", "max_turns must be at least 1"},
      {"providers: {a: {api_key: sk-MARKER}}", "unknown field \"api_key\""},
      {"prices: {'a:b': {input: 1}}", "the price of a:b"},
      {"mcp: {files: {allow: [read]}}", "a command or a url"},
      {"db: a\ndb: b", "/db is given twice"},
      {"[a]: b", "has a key that is not a plain name"},
      {"serve:\n    port: 1\n  host: a", "bad.yaml: line 3, column 3: end of map not found; check the indentation"}};
  for (const auto& entry : cases) {
    CHECK_ERROR(sg::Config::load(folder.write("bad.yaml", entry.first)), invalid_input, entry.second);
    CHECK(!contains(error_of([&] { (void)sg::Config::load(folder / "bad.yaml"); }).what(), "MARKER"));
  }
}

TEST_CASE("a .env that holds other programs' settings still gives its keys") {
  const TempDir folder;
  const auto environment =
      sg::Environment::with_file(folder.write(".env", "set -a\nSG_PEM='one\nSG_INSIDE=two'\nSG_KEY=a=b # why\n"));
  CHECK((environment.get("SG_PEM") == "one\nSG_INSIDE=two" && !environment.get("SG_INSIDE") &&
         environment.get("SG_KEY") == "a=b"));
}

TEST_CASE("a model that is not configured says what to set, and calls nothing") {
  const sg::Config config({}, isolated());
  CHECK(!config.has_model());
  const std::map<std::string, std::string> advice{{"", "STEPGRAPH_MODEL"},
                                                  {"gpt", "provider:model"},
                                                  {"acme:m", "base_url"},
                                                  {"openai:m", "OPENAI_API_KEY"},
                                                  {"anthropic:m", "ANTHROPIC_API_KEY"}};
  for (const auto& [name, words] : advice) {
    const sg::ModelError error = model_error(config, name);
    CHECK((error.kind == sg::ModelError::Kind::not_configured && contains(error.what(), words)));
  }
}

TEST_CASE("the built-in providers read their SDKs' variables") {
  const MockServer server([](Exchange& exchange) { exchange.reply(400, "{}"); });
  const sg::Config config({}, isolated({{"OPENAI_BASE_URL", server.url() + "/v1"},
                                        {"OPENAI_API_KEY", "a"},
                                        {"OPENAI_PROJECT_ID", "p"},
                                        {"ANTHROPIC_BASE_URL", server.url()},
                                        {"ANTHROPIC_AUTH_TOKEN", "b"}}));
  for (const char* name : {"openai:m", "openai-chat:m", "anthropic:m"}) (void)model_error(config, name);
  Strings seen;
  for (const Exchange& exchange : server.seen())
    seen.push_back(sg::concat(exchange.target, ' ', exchange.request.header("authorization"), ' ',
                              exchange.request.header("openai-project")));
  CHECK(seen == Strings{"/v1/responses Bearer a p", "/v1/chat/completions Bearer a p", "/v1/messages Bearer b "});
  CHECK(server.seen().at(1).json().at("max_tokens") == 4096);
  (void)model_error(config, "openai-chat:gpt-6-luna");
  CHECK((contains(server.seen().at(3).request.body, "max_completion_tokens") &&
         contains(server.seen().at(3).request.body, "prompt_cache_key")));
}

}  // namespace
}  // namespace testing
