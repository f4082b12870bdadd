#include <stepgraph/agent.hpp>

#include "replies.hpp"

namespace testing {
namespace {

using Kind = sg::ModelError::Kind;

struct City {
  std::string city;
  std::optional<int> days;
};
BOOST_DESCRIBE_STRUCT(City, (), (city, days))

const sg::Tool weather =
    sg::tool("get_weather", "Current weather", [](const City& place) { return "sunny in " + place.city; });

std::string recording(const std::string& name) { return read_file(SOURCE_DIR "/tests/nodes/recordings/" + name); }

TEST_CASE("real servers' streams give the same reply when they arrive a byte at a time") {
  for (const std::string server_name : {"llama.cpp", "ollama"}) {
    for (const std::string& format : wire_formats) {
      CAPTURE(server_name + format);
      const MockServer server([&](Exchange& exchange) {
        if (exchange.number == 2)
          return exchange.reply(200, recording(sg::concat(server_name, '/', format, "-length.json")));
        Strings bytes;
        for (const char byte :
             recording(sg::concat(server_name, '/', format, exchange.number == 0 ? "-stream.sse" : "-tool-stream.sse")))
          bytes.emplace_back(1, byte);
        exchange.stream(bytes);
      });
      const sg::Config config = providers_at(server.url());
      std::string streamed;
      const sg::Reply plain =
          config.model(format + ":tiny")->chat(hello, {.on_token = [&](std::string_view token) { streamed += token; }});
      CHECK((plain.message.text == "Hello from a tiny model 你好." && streamed == plain.message.text));
      CHECK((plain.usage.input_tokens > 10 && plain.usage.output_tokens > 3 && plain.usage.estimated_calls == 0 &&
             !plain.usage.cost()));

      const sg::ToolCall call = config.model(format + ":tiny")->chat(hello).message.tool_calls.at(0);
      CHECK((!call.id.empty() && call.name == "get_weather" &&
             sg::parse_json(call.arguments) == sg::JsonObject{{"city", "Paris"}}));
      const sg::ModelError cut = model_error(config, format + ":tiny", {.messages = hello.messages, .max_tokens = 3});
      CHECK((cut.kind == Kind::cut_off && cut.partial == "Hello from a"));
    }
  }
}

TEST_CASE("a request has what was set and nothing else, in each format") {
  const MockServer server([](Exchange& exchange) { exchange.reply(400, "{}"); });
  const TempDir folder;
  const std::string image = sg::image_from_file(folder.write("dot.png", "\x89PNG"));
  const std::vector specs{weather.spec};
  const sg::Prompt prompt{.system = "Be brief",
                          .messages = {sg::user("Look", {image}), sg::assistant("", {{"c1", "get_weather", "{}"}}),
                                       sg::tool_result("c1", "no city", true), sg::user("Paris")},
                          .tools = specs};
  for (const std::string& format : wire_formats)
    (void)model_error(providers_at(server.url(), {.max_tokens = 50}), format + ":m:7b", prompt);

  const std::string schema =
      R"({"type":"object","properties":{"city":{"type":"string"},"days":{"anyOf":[{"type":"integer"},{"type":"null"}]}},"additionalProperties":false,"required":["city"]})";
  const std::vector<Exchange> seen = server.seen();
  CHECK(seen.at(0).target == "/v1/chat/completions");
  CHECK(seen.at(0).request.header("authorization") == "Bearer " + secret);
  CHECK(seen.at(0).json() ==
        sg::parse_json(R"({"model":"m:7b","max_tokens":50,"stream":true,"stream_options":{"include_usage":true},
    "tools":[{"type":"function","function":{"name":"get_weather","description":"Current weather","parameters":)" +
                       schema + R"(}}],
    "messages":[{"role":"system","content":"Be brief"},
      {"role":"user","content":[{"type":"text","text":"Look"},{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw=="}}]},
      {"role":"assistant","content":"","tool_calls":[{"id":"c1","type":"function","function":{"name":"get_weather","arguments":"{}"}}]},
      {"role":"tool","tool_call_id":"c1","content":"Error: no city"},{"role":"user","content":"Paris"}]})"));
  CHECK(seen.at(1).json() ==
        sg::parse_json(R"({"model":"m:7b","store":false,"max_output_tokens":50,"stream":true,"instructions":"Be brief",
    "tools":[{"type":"function","name":"get_weather","description":"Current weather","strict":false,"parameters":)" +
                       schema + R"(}],
    "input":[{"role":"user","content":[{"type":"input_text","text":"Look"},{"type":"input_image","image_url":"data:image/png;base64,iVBORw=="}]},
      {"type":"function_call","call_id":"c1","name":"get_weather","arguments":"{}"},
      {"type":"function_call_output","call_id":"c1","output":"Error: no city"},{"role":"user","content":"Paris"}]})"));
  CHECK((seen.at(2).request.header("x-api-key") == secret &&
         seen.at(2).request.header("anthropic-version") == "2023-06-01"));
  CHECK(seen.at(2).json() ==
        sg::parse_json(R"({"model":"m:7b","max_tokens":50,"stream":true,"cache_control":{"type":"ephemeral"},
    "system":[{"type":"text","text":"Be brief","cache_control":{"type":"ephemeral"}}],
    "tools":[{"name":"get_weather","description":"Current weather","input_schema":)" +
                       schema + R"(}],
    "messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"iVBORw=="}},{"type":"text","text":"Look"}]},
      {"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"get_weather","input":{}}]},
      {"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","content":"no city","is_error":true},{"type":"text","text":"Paris"}]}]})"));
  CHECK_ERROR(sg::image_from_file(folder.write("notes.png", "text")), invalid_input, "not a PNG");
}

TEST_CASE("rate limits and overloads are retried, quota errors are not, and no error shows the key") {
  const auto attempts = [](int status, const std::string& body, Kind kind) {
    const MockServer server(
        [&](Exchange& exchange) { exchange.reply(status, body, {{"retry-after", "2"}, {"x-request-id", "req_1"}}); });
    const sg::ModelError error = model_error(providers_at(server.url()), "chat:m");
    INFO(std::string(error.what()));
    CHECK((error.kind == kind && error.status == status && contains(error.what(), "req_1): why") &&
           !contains(error.what(), "MARKER")));
    return server.seen().size();
  };
  CHECK(attempts(429, R"({"error":{"message":"why","code":"rate_limit_exceeded"}})", Kind::unavailable) == 3);
  CHECK(attempts(529, R"({"type":"error","error":{"type":"overloaded_error","message":"why"}})", Kind::unavailable) ==
        3);
  CHECK(attempts(429, R"({"error":{"message":"why","type":"insufficient_quota","code":null}})", Kind::quota) == 1);
  CHECK(
      attempts(
          429,
          R"({"type":"error","error":{"type":"rate_limit_error","message":"why","details":{"error_code":"enforced_spend_limit_reached"}}})",
          Kind::quota) == 1);
  CHECK(attempts(401, R"([{"error":{"code":401,"message":"why )" + secret + R"("}}])", Kind::rejected) == 1);
  CHECK(attempts(502, "why <html>", Kind::unavailable) == 3);

  const MockServer recovering([](Exchange& exchange) {
    exchange.number == 0 ? exchange.reply(429, "", {{"Retry-After", "7"}}) : exchange.stream(chat_answer("ok"));
  });
  std::vector<sg::Duration> delays;
  CHECK(providers_at(recovering.url(), {}, &delays).model("chat:m")->chat(hello).message.text == "ok");
  CHECK(delays == std::vector<sg::Duration>{7s});
}

TEST_CASE("a reply that broke off, was cut or was refused is never an answer") {
  const std::string text_start =
      R"({"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}})";
  const std::string text_delta =
      R"({"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Half"}})";
  const std::string chat_text = chat_delta(R"({"content":"Half"})");
  const std::string output_text = R"({"type":"response.output_text.delta","delta":"Half"})";
  const std::string output = R"("output":[{"type":"message","content":[{"type":"output_text","text":"Half"})";
  const std::vector<std::tuple<std::string, Strings, Kind>> cases{
      {"chat", as_events({chat_text, R"({"error":{"message":"boom"}})"}), Kind::interrupted},
      {"chat", as_events({chat_text, "[DONE]"}), Kind::interrupted},
      {"chat", as_events({chat_text, "{not json"}), Kind::malformed},
      {"chat", as_events({chat_text, chat_delta(R"({"refusal":"No."})", R"("stop")")}), Kind::refused},
      {"chat", as_events({chat_text, chat_delta("{}", R"("content_filter")")}), Kind::refused},
      {"responses", as_events({output_text}), Kind::interrupted},
      {"responses", as_events({output_text, R"({"type":"error","code":"server_error","message":"boom"})"}),
       Kind::interrupted},
      {"responses",
       as_events(
           {output_text,
            R"({"type":"response.failed","response":{"status":"failed","error":{"message":"boom"},"output":[]}})"}),
       Kind::interrupted},
      {"responses",
       as_events(
           {R"({"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},)" +
            output + "]}]}}"}),
       Kind::cut_off},
      {"responses",
       as_events({R"({"type":"response.completed","response":{"status":"completed",)" + output +
                  R"(,{"type":"refusal","refusal":"No."}]}]}})"}),
       Kind::refused},
      {"messages", as_events({text_start, text_delta}), Kind::interrupted},
      {"messages",
       as_events({text_start, text_delta, R"({"type":"error","error":{"type":"overloaded_error","message":"boom"}})"}),
       Kind::interrupted},
      {"messages", messages_stream({text_start, text_delta}, "refusal"), Kind::refused},
      {"messages", messages_stream({text_start, text_delta}, "schema_enforcement_failed"), Kind::refused},
      {"messages", messages_stream({text_start, text_delta}, "a_reason_not_yet_known"), Kind::cut_off}};
  for (const auto& entry : cases) {
    const MockServer server([&](Exchange& exchange) { exchange.stream(std::get<1>(entry)); });
    const sg::ModelError error = model_error(providers_at(server.url()), std::get<0>(entry) + ":m");
    CHECK_MESSAGE((error.kind == std::get<2>(entry) && error.partial == "Half" && server.seen().size() == 1),
                  std::get<1>(entry).back(), std::string(error.what()));
  }
}

/// Pauses an agent at its first tool call, approves that from a reopened database, and returns the second request.
sg::Json second_request(const std::string& format, const Strings& first_reply,
                        const std::string& later_system = "Be brief") {
  const MockServer server(
      [&](Exchange& exchange) { exchange.number == 0 ? exchange.stream(first_reply) : exchange.reply(400, "{}"); });
  const TempDir folder;
  sg::Tool gated = weather;
  gated.options.requires_approval = true;
  const auto agent = [&](const std::string& system) {
    return sg::react_agent(providers_at(server.url()).model(format + ":m"), {.system = system, .tools = {gated}})
        .compile({.checkpointer = sg::sqlite(folder / "test.db")});
  };
  const std::vector<sg::Request> requests = agent("Be brief").invoke(sg::say("Weather?")).requests;
  CHECK_THROWS_AS(for (const sg::Request& request : requests) agent(later_system).approve(request.id), sg::Error);
  return server.seen().at(1).json();
}

TEST_CASE("thinking blocks survive a checkpoint whole, and are left out once what preceded them changes") {
  const Strings reply = messages_stream(
      {R"({"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}})",
       R"({"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hm"}})",
       R"({"type":"ping"})",
       R"({"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}})",
       R"({"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"eA=="}})",
       R"({"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"t1","name":"get_weather","input":{}}})",
       R"({"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"city\": "}})",
       R"({"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\"Oslo\"}"}})"},
      "tool_use");
  const std::string call = R"({"type":"tool_use","id":"t1","name":"get_weather","input":{"city":"Oslo"}})";
  CHECK(second_request("messages", reply).at_pointer("/messages/1/content") ==
        sg::parse_json(
            R"([{"type":"thinking","thinking":"Hm","signature":"c2ln"},{"type":"redacted_thinking","data":"eA=="},)" +
            call + "]"));
  CHECK(second_request("messages", reply, "Be thorough").at_pointer("/messages/1/content") ==
        sg::parse_json("[" + call + "]"));
}

TEST_CASE("reasoning items and signatures go back unchanged, and parallel calls stay apart") {
  const std::string reasoning = R"({"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"whole"})";
  const std::string call =
      R"({"type":"function_call","id":"fc_1","call_id":"c1","name":"get_weather","arguments":"{\"city\":\"Oslo\"}"})";
  const sg::Json input =
      second_request(
          "responses",
          as_events({R"({"type":"response.output_item.added","item":{"type":"reasoning","encrypted_content":"wh"}})",
                     R"({"type":"response.output_item.done","item":)" + reasoning + "}", R"({"type":"keepalive"})",
                     R"({"type":"response.output_item.done","item":)" + call + "}",
                     R"({"type":"response.completed","response":{"status":"completed","output":[]}})"}))
          .at("input");
  CHECK((input.at(1) == sg::parse_json(reasoning) && input.at(2) == sg::parse_json(call) &&
         input.at(3).at("output") == "sunny in Oslo"));

  const auto piece = [](const std::string& fields) { return chat_delta(R"({"tool_calls":[{)" + fields + "}]}"); };
  const sg::Json interleaved =
      second_request(
          "chat",
          as_events({piece(R"("index":0,"id":"a","function":{"name":"get_weather","arguments":"{\"city\":"})"),
                     piece(R"("index":1,"id":"b","function":{"name":"get_weather","arguments":"{\"city\":\"Rome\"}"})"),
                     piece(R"("index":0,"function":{"arguments":"\"Oslo\"}"})"), chat_delta("{}", R"("tool_calls")")}))
          .at("messages");
  CHECK((interleaved.at(3).at("content") == "sunny in Oslo" && interleaved.at(4).at("tool_call_id") == "b"));

  const sg::Json unindexed =
      second_request(
          "chat", as_events({piece(R"("id":"a","function":{"name":"get_weather","arguments":"{\"city\":\"Oslo\"}"})"),
                             piece(R"("extra_content":{"google":{"thought_signature":"c2ln"}})"),
                             piece(R"("id":"b","function":{"name":"get_weather","arguments":"{\"city\":\"Rome\"}"})"),
                             chat_delta("{}", R"("stop")")}))
          .at("messages");
  CHECK(unindexed.at_pointer("/2/tool_calls/0/extra_content/google/thought_signature") == "c2ln");
  CHECK(unindexed.at(4).at("content") == "sunny in Rome");
}

TEST_CASE("a typed reply is asked for strictly, and checked whatever the server did") {
  std::string text;
  const MockServer server([&](Exchange& exchange) { exchange.stream(chat_answer(text)); });
  const sg::SharedModel model = providers_at(server.url()).model("chat:m");
  text = "```json\n{\"city\": \"Oslo\", \"days\": null}\n```";
  CHECK(model->ask<City>(hello).city == "Oslo");
  const sg::Json format = server.seen().at(0).json().at_pointer("/response_format/json_schema");
  CHECK((format.at("strict") == true && format.at_pointer("/schema/required") == sg::JsonArray{"city", "days"}));
  for (const auto& [reply, problem] : std::map<std::string, std::string>{
           {"Sure!", "invalid JSON"}, {"{}", "/city is missing"}, {R"({"city": 1})", "/city must be a string"}}) {
    text = reply;
    CHECK(contains(thrown_by<sg::ModelError>([&] { (void)model->ask<City>(hello); }).what(), problem));
  }
}

TEST_CASE("each kind of token has its own price") {
  const MockServer server([](Exchange& exchange) {
    exchange.stream(exchange.number == 0 ? chat_answer("ok") : messages_stream({}, "end_turn"));
  });
  const sg::Config config = providers_at(server.url());
  CHECK(config.model("chat:priced")->chat(hello).usage.cost().value() ==
        doctest::Approx((600 * 2 + 400 * 0.2 + 100 * 10) / 1e6).scale(0));
  const sg::Usage usage = config.model("messages:priced")->chat(hello).usage;
  CHECK((usage.input_tokens == 1000 && usage.output_tokens == 50));
  CHECK(usage.cost().value() == doctest::Approx((100 * 2 + 800 * 0.2 + 100 * 2.5 + 50 * 10) / 1e6).scale(0));
}

TEST_CASE("a cache write with no price of its own costs a quarter more than input, in the worst case too") {
  const MockServer server([](Exchange& exchange) {
    exchange.stream(exchange.number == 0 ? messages_stream({}, "end_turn")
                                         : as_events({chat_delta("{}", R"("stop")")}));
  });
  const sg::Config config(
      {.providers = {{"messages", {sg::Api::messages, server.url()}}, {"chat", {sg::Api::chat, server.url()}}},
       .prices = {{"messages:m", {4, 0}}, {"chat:m", {4, 0}}}},
      isolated());
  CHECK(config.model("messages:m")->chat(hello).usage.cost().value() ==
        doctest::Approx((900 * 4 + 100 * 5) / 1e6).scale(0));
  const sg::Usage worst = config.model("chat:m")->chat(hello).usage;
  CHECK(worst.cost().value() == doctest::Approx(static_cast<double>(worst.input_tokens) * 5 / 1e6).scale(0));
}

TEST_CASE("thinking that is counted only in the total is output") {
  const MockServer server([](Exchange& exchange) {
    exchange.stream(as_events({chat_delta(R"({"content":"ok"})", R"("stop")"),
                               R"({"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":512}})"}));
  });
  const sg::Usage usage = providers_at(server.url()).model("chat:m")->chat(hello).usage;
  CHECK((usage.input_tokens == 10 && usage.output_tokens == 502));
}

TEST_CASE("commentary is the text only until there is a final answer, and always goes back") {
  const auto item = [](const char* phase, const char* text) {
    return sg::concat(R"({"type":"message","phase":")", phase, R"(","content":[{"type":"output_text","text":")", text,
                      R"("}]})");
  };
  const Strings outputs{item("commentary", "Looking.") + ',' + item("final_answer", "Oslo"),
                        item("commentary", "Looking.")};
  const MockServer server([&](Exchange& exchange) {
    exchange.reply(200,
                   R"({"status":"completed","output":[)" + (exchange.number == 0 ? outputs[0] : outputs[1]) + "]}");
  });
  const sg::SharedModel model = providers_at(server.url()).model("responses:m");
  const sg::Message answer = model->chat(hello).message;
  CHECK(answer.text == "Oslo");
  CHECK(model->chat({.messages = {answer}}).message.text == "Looking.");
  CHECK(server.seen().at(1).json().at("input") == sg::parse_json('[' + outputs[0] + ']'));
}

TEST_CASE("an error inside a stream is told apart by its code, and by whether output came first") {
  const std::string overloaded = R"({"type":"error","error":{"type":"overloaded_error","message":"why"}})";
  const auto failed = [](const char* code) {
    return sg::concat(R"({"type":"response.failed","response":{"error":{"message":"why","code":")", code, R"("}}})");
  };
  const std::vector<std::tuple<std::string, Strings, Kind>> cases{
      {"messages", {R"({"type":"error","error":{"type":"invalid_request_error","message":"why"}})"}, Kind::rejected},
      {"messages", {R"({"type":"message_start","message":{}})", overloaded}, Kind::unavailable},
      {"messages",
       {R"({"type":"content_block_start","content_block":{"type":"thinking"}})", overloaded},
       Kind::interrupted},
      {"responses", {R"({"type":"error","code":"context_length_exceeded","message":"why"})"}, Kind::rejected},
      {"responses", {failed("invalid_prompt")}, Kind::rejected},
      {"responses", {failed("failed_to_download_image")}, Kind::rejected},
      {"responses", {R"({"type":"response.created"})", failed("rate_limit_exceeded")}, Kind::unavailable},
      {"responses",
       {R"({"type":"response.output_item.added","item":{}})", failed("rate_limit_exceeded")},
       Kind::interrupted},
      {"responses", {failed("insufficient_quota")}, Kind::quota},
      {"responses", {failed("server_error")}, Kind::interrupted},
      {"chat", {R"({"error":{"type":"invalid_request_error","code":"rate_limit_exceeded"}})"}, Kind::unavailable},
      {"chat", {R"({"error":{"code":400,"message":"why"}})"}, Kind::rejected}};
  for (const auto& entry : cases) {
    const MockServer server([&](Exchange& exchange) { exchange.stream(as_events(std::get<1>(entry))); });
    CHECK_MESSAGE(model_error(providers_at(server.url()), std::get<0>(entry) + ":m").kind == std::get<2>(entry),
                  std::get<1>(entry).back());
  }
}

TEST_CASE("Anthropic gets no blank text, and a tool's failure as text alone") {
  const MockServer server([](Exchange& exchange) { exchange.reply(400, "{}"); });
  const sg::Config config = providers_at(server.url());
  sg::Message calls = sg::assistant("\n\n", {{"a", "look", "{}"}, {"b", "look", "{}"}});
  const std::string uses =
      R"({"type":"tool_use","id":"a","name":"look","input":{}},{"type":"tool_use","id":"b","name":"look","input":{}}])";
  sg::Message pictured = sg::tool_result("b", "no such page", true);
  pictured.images = {"data:image/png;base64,eA=="};
  for (const char* provider : {"other", "messages"}) {
    calls.payload = {.provider = provider, .content = sg::parse_json(R"([{"type":"text","text":"\n\n"},)" + uses)};
    (void)model_error(config, "messages:m",
                      {.system = " ",
                       .messages = {sg::user("Go"), calls, sg::tool_result("a", " ", true), pictured, sg::user("\t")}});
    const sg::Json body = server.seen().back().json();
    CHECK(!body.as_object().contains("system"));
    CHECK(body.at_pointer("/messages/1/content") == sg::parse_json('[' + uses));
    CHECK(body.at_pointer("/messages/2/content") == sg::parse_json(R"([
      {"type":"tool_result","tool_use_id":"a","content":"The tool failed.","is_error":true},
      {"type":"tool_result","tool_use_id":"b","content":"no such page","is_error":true}])"));
  }

  for (const auto& messages :
       {std::vector{sg::user(" ")}, std::vector{sg::user("Hi"), sg::assistant("Hello"), sg::user("\n")}}) {
    const sg::ModelError error = model_error(config, "messages:m", {.messages = messages});
    CHECK((error.kind == Kind::rejected && contains(error.what(), "the last message is blank")));
  }
  CHECK(server.seen().size() == 2);
}

enum class Fare { economy, first };
BOOST_DESCRIBE_ENUM(Fare, economy, first)

struct Trip {
  Fare fare{};
  std::uint8_t seats = 0;
  std::chrono::sys_days day;
  std::filesystem::path ticket;
  std::vector<std::optional<double>> prices;
};
BOOST_DESCRIBE_STRUCT(Trip, (), (fare, seats, day, ticket, prices))

TEST_CASE("a tool is strict only with keywords that every provider takes, as generated ones are") {
  const MockServer server([](Exchange& exchange) { exchange.reply(400, "{}"); });
  const auto is_strict = [&](const sg::Json& parameters) {
    const std::vector<sg::ToolSpec> specs{{"t", "", parameters}};
    (void)model_error(providers_at(server.url()), "responses:m", {.messages = hello.messages, .tools = specs});
    return server.seen().back().json().at_pointer("/tools/0/strict").as_bool();
  };
  const auto holding = [](const std::string& property) {
    return sg::parse_json(R"({"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":)" +
                          property + "}}");
  };
  CHECK(is_strict(sg::tool("book", "", [](const Trip&) { return std::string(); }, {.arguments = {{"day", "When"}}})
                      .spec.parameters));
  CHECK(
      is_strict(holding(R"({"anyOf":[{"type":"string","format":"date-time"},{"type":"null"}],"description":"When"})")));
  for (const char* property :
       {R"({"type":"string","format":"uri"})", R"({"type":"array","items":{"type":"string"},"uniqueItems":true})",
        R"({"anyOf":[{"type":"string","format":"uri"},{"type":"null"}]})",
        R"({"anyOf":[{"type":"string"},{"type":"null"}],"default":null})"})
    CHECK_MESSAGE(!is_strict(holding(property)), std::string(property));
}

TEST_CASE("an image's base64 fits in 10 MB") {
  const TempDir folder;
  const std::filesystem::path file = folder.write("large.png", "\x89PNG");
  std::filesystem::resize_file(file, 7'500'000);
  CHECK(sg::image_from_file(file).size() == std::string_view("data:image/png;base64,").size() + 10'000'000);
  std::filesystem::resize_file(file, 7'500'001);
  CHECK_ERROR(sg::image_from_file(file), invalid_input, "limit of 7.5 MB");
}

}  // namespace
}  // namespace testing
