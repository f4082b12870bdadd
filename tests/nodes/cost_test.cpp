#include <stepgraph/testing.hpp>

#include "replies.hpp"
#include "support/faulty_checkpointer.hpp"

namespace testing {
namespace {

/// Calls the model once a step, `steps` times.
Builder chatting(const sg::SharedModel& model, int steps) {
  return single("chat",
                [model](const State& state, sg::Context& context) {
                  return logged(model->chat(context, hello).text).set(&State::n, state.n + 1);
                })
      .add_conditional_edges("chat", [steps](const State& state) { return state.n < steps ? "chat" : sg::END; });
}

/// Each answer is 104 tokens and costs 0.104, and each call could cost 0.2.
sg::SharedModel wordy(Counter& calls, sg::Budget budget = {}, std::function<void()> during = [] {}) {
  return sg::scripted_model(
      [&calls, during](const sg::Prompt&) { return ++calls, during(), sg::assistant(std::string(400, 'x')); },
      {.max_tokens = 200, .price = {0, 1000}, .budget = budget});
}

STORE_TEST("a budget pauses the run before the call that could break it, across restarts, until a person raises it") {
  Counter calls = 0;
  const auto build = [&] { return chatting(wordy(calls), 8).compile({.checkpointer = storage}); };
  const auto paused = build().invoke({}, {.thread = "t", .budget = {.money = 0.5}});
  CHECK(
      (calls == 3 && paused.requests.at(0).kind == sg::RequestKind::budget && sg::total(paused.usage).cost() == 0.312));
  CHECK(request_of(build().resume("t")) == request_of(paused));
  CHECK(request_of(build().replay("t", 2)) != request_of(paused));
  CHECK(calls == 3);
  const auto again = build().approve(request_of(build().get_state("t")));
  CHECK((calls == 8 && again.requests.at(0).question.at_pointer("/budget/money") == 1.0));
  CHECK(build().reject(request_of(again)).status == sg::Status::rejected);
  CHECK(build().get_state("t").usage.at("chat").calls == 8);
}

STORE_TEST("a call that a crash cut off counts as the most that it could have cost") {
  Counter calls = 0;
  const auto dying = std::make_shared<FaultyCheckpointer>(storage);
  CHECK_THROWS(chatting(wordy(calls, {.money = 0.3}, [&] { dying->die(); }), 1)
                   .compile({.checkpointer = dying})
                   .invoke({}, on_t));
  const auto paused = chatting(wordy(calls), 1).compile({.checkpointer = storage}).recover("t");
  CHECK((calls == 1 && paused.requests.size() == 1 && sg::total(paused.usage).estimated_calls == 1));
}

STORE_TEST("parallel calls cannot overspend together") {
  Counter calls = 0;
  const auto model = wordy(calls, {.money = 1}, [] { std::this_thread::sleep_for(5ms); });
  const Graph graph =
      Builder("test")
          .add_node("chat", [&](const int&, sg::Context& context) { model->chat(context, hello); })
          .add_conditional_edges(sg::START, [](const State&) { return sg::Targets(30, sg::Send("chat", 0)); })
          .compile({.checkpointer = storage});
  graph.invoke({}, on_t);
  for (int i = 0; i < 6; ++i) CHECK(graph.resume("t").status == sg::Status::paused);
  CHECK((calls == 8 && sg::total(graph.get_state("t").usage).cost() == 0.832));
}

TEST_CASE("an unknown price is unknown, and cannot be budgeted in money") {
  const Graph graph =
      chatting(sg::scripted_model([](const sg::Prompt&) { return sg::assistant("ok"); }, {.max_tokens = 10}), 100)
          .compile();
  CHECK(!sg::total(graph.invoke().usage).cost());
  CHECK_ERROR(graph.invoke({}, {.budget = {.money = 5}}), invalid_graph, "no price");
  CHECK_ERROR(graph.invoke({}, {.budget = {.tokens = 200}}), limit_exceeded, "budget");
}

STORE_TEST("a node that runs again does not pay again for the calls that it had made") {
  const auto model = sg::scripted_model({sg::assistant("one"), sg::assistant("two")});
  const auto node = [&](const State&, sg::Context& context) {
    const std::string first = model->chat(context, hello).text;
    const std::string second = model->chat(context, hello).text;
    return logged(first + second + context.interrupt<std::string>("?"));
  };
  const Graph graph = single("a", node).compile({.checkpointer = storage});
  CHECK(log_of(graph.answer(request_of(graph.invoke()), "!")) == Strings{"onetwo!"});
}

/// Both providers' Batch APIs. The batch ends at the second look, with one answer, one cut reply and two failures.
void serve_batches(Exchange& exchange, Counter& looks) {
  const std::string& path = exchange.target;
  const auto chat_line = [](const char* id, const char* finish) {
    return sg::concat(
        R"({"custom_id":")", id,
        R"(","error":null,"response":{"status_code":200,"body":{"choices":[{"message":{"content":"fine"},"finish_reason":")",
        finish, R"("}],"usage":{"prompt_tokens":1000,"completion_tokens":100}}}})", '\n');
  };
  const auto message_line = [](const char* id, const char* stop) {
    return sg::concat(
        R"({"custom_id":")", id,
        R"(","result":{"type":"succeeded","message":{"content":[{"type":"text","text":"fine"}],"stop_reason":")", stop,
        R"(","usage":{"input_tokens":1000,"output_tokens":100}}}})", '\n');
  };
  if (exchange.method == "POST")
    return exchange.reply(200, path == "/v1/files" ? R"({"id":"file-in"})" : R"({"id":"b1"})");
  if (path == "/v1/files/out/content") return exchange.reply(200, chat_line("1", "length") + chat_line("0", "stop"));
  if (path == "/v1/files/errors/content")
    return exchange.reply(
        200, R"({"custom_id":"2","response":{"status_code":400,"body":{"error":{"message":"bad prompt"}}}})");
  if (path == "/v1/messages/batches/b1/results") {
    return exchange.reply(
        200,
        message_line("1", "max_tokens") + message_line("0", "end_turn") +
            R"({"custom_id":"2","result":{"type":"errored","error":{"type":"error","error":{"message":"bad prompt"}}}})" +
            "\n" + R"({"custom_id":"3","result":{"type":"expired"}})");
  }
  exchange.reply(
      200,
      ++looks == 1
          ? R"({"status":"in_progress","processing_status":"in_progress"})"
          : R"({"status":"expired","output_file_id":"out","error_file_id":"errors","processing_status":"ended","results_url":"https://elsewhere.test/x"})");
}

STORE_TEST("a batch is created once, waits on disk, and costs half") {
  for (const std::string format : {"chat", "messages"}) {
    Counter looks = 0;
    const MockServer server([&](Exchange& exchange) { serve_batches(exchange, looks); });
    const FakeClock clock;
    const auto build = [&] {
      const auto node = [model = providers_at(server.url(), {.budget = {.money = 1}}).model(format + ":priced")](
                            const State&, sg::Context& context) {
        Strings results;
        for (const sg::BatchResult& result : model->batch(context, std::vector(4, hello)))
          results.push_back(result.answer ? result.answer->text : result.error);
        return sg::update(&State::log, results);
      };
      return single("batch", node).compile({.checkpointer = storage, .clock = clock});
    };
    const auto waiting = build().invoke();
    CHECK((waiting.requests.at(0).kind == sg::RequestKind::wait && !storage->is_claimed(waiting.thread) &&
           sg::total(waiting.usage).estimated_calls == 4));
    CHECK(build().expire_requests().empty());
    clock.advance(5min);
    CHECK(build().expire_requests() == Strings{waiting.thread});

    const auto done = build().get_state(waiting.thread);
    const Strings log = log_of(done);
    CHECK((log.at(0) == "fine" && log.at(1).starts_with("cut off") && log.at(2) == "bad prompt" &&
           contains(log.at(3), "expired")));
    CHECK((sg::total(done.usage).cost() == 0.003 && sg::total(done.usage).estimated_calls == 0));
    const std::vector<Exchange> seen = server.seen();
    CHECK(std::ranges::count_if(seen, [](const Exchange& exchange) { return exchange.target.ends_with("/batches"); }) ==
          1);
    CHECK(contains(seen.front().request.body,
                   format == "chat"
                       ? R"({"custom_id":"3","method":"POST","url":"/v1/chat/completions","body":{"model":"priced")"
                       : R"({"custom_id":"3","params":{"model":"priced")"));
    CHECK(!contains(seen.front().request.body, "stream"));
  }
}

STORE_TEST("a batch whose creation got no clear answer is in doubt, and one that was refused is not") {
  for (const int status : {400, 500}) {
    const MockServer server([&](Exchange& exchange) { exchange.reply(status, "{}"); });
    const auto model = providers_at(server.url()).model("messages:m");
    const Graph graph = single("batch", [&](const State&, sg::Context& context) {
                          (void)model->batch(context, {hello});
                        }).compile({.checkpointer = storage});
    if (status == 400) CHECK_ERROR(graph.invoke(), node_failed, "HTTP 400");
    if (status == 500) CHECK(graph.invoke().requests.at(0).kind == sg::RequestKind::in_doubt);
    CHECK(server.seen().size() == 1);
  }
}

}  // namespace
}  // namespace testing
