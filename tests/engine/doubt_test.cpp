// No option, edit or decision may repeat an effect, pass a gate or bury a doubt.

#include "support/testing.hpp"

namespace testing {
namespace {

const sg::RetryPolicy thrice{.max_attempts = 3, .initial_delay = 1us};

Builder around(const Builder& inner, sg::NodeOptions<State> options = {}) {
  return Builder("test").add_subgraph("sub", inner, std::move(options)).add_edge(sg::START, "sub");
}

Command handled(const State& /*state*/, const sg::Error& /*error*/) { return {logged("handled")}; }

void lost_reply(const State& /*state*/, sg::Context& context) {
  context.once("transfer", [] { throw std::runtime_error("no reply"); });
}

/// Approves the one request of a new run, expects that to fail, and returns what is then open.
std::vector<sg::RequestKind> open_after_failure(const Builder& builder, const Storage& storage) {
  const Graph graph = builder.compile({.checkpointer = storage});
  const auto paused = graph.invoke();
  CHECK_THROWS_AS(graph.approve(request_of(paused)), sg::Error);
  std::vector<sg::RequestKind> kinds;
  for (const sg::Request& request : graph.get_state(paused.thread).requests) kinds.push_back(request.kind);
  return kinds;
}

const std::vector one_doubt{sg::RequestKind::in_doubt};

STORE_TEST("an approved node that timed out, or that once threw without saying NotDone, is in doubt") {
  Counter runs = 0;
  const auto slow = [&](const State&, sg::Context& context) { ++runs, context.sleep_for(1h); };
  CHECK(open_after_failure(single("pay", slow, {.requires_approval = true, .retry = thrice, .timeout = 1ms}),
                           storage) == one_doubt);
  CHECK(runs == 1);
  const auto mixed = [](const State&, sg::Context& context) {
    context.attempt() == 1 ? throw std::runtime_error("reset") : throw sg::NotDone("refused");
  };
  CHECK(open_after_failure(single("pay", mixed, {.requires_approval = true, .retry = thrice}), storage) == one_doubt);
}

STORE_TEST("the nodes of an approved subgraph, and an approved node whose router fails, are in doubt at any depth") {
  CHECK(open_after_failure(around(single("pay", fails(1)), {.requires_approval = true}), storage) == one_doubt);
  CHECK(open_after_failure(around(single("pay", fails(1), {.safe_to_repeat = true}), {.requires_approval = true}),
                           storage)
            .empty());
  const auto lost = [](const State&) -> const char* { throw std::runtime_error("lost"); };
  CHECK(open_after_failure(
            around(single("pay", logs("paid"), {.requires_approval = true}).add_conditional_edges("pay", lost)),
            storage) == one_doubt);
}

STORE_TEST("an error handler buries no doubt, and leaves no request of its subgraph open") {
  CHECK(open_after_failure(single("pay", fails(1), {.requires_approval = true, .on_error = handled}), storage) ==
        one_doubt);
  CHECK(open_after_failure(around(single("pay", fails(1), {.requires_approval = true}), {.on_error = handled}),
                           storage) == one_doubt);
  const auto huge = [](const State&, sg::Context& context) {
    context.once("transfer", [] { return std::string(5000, 'x'); });
  };
  CHECK(single("pay", huge, {.on_error = handled})
            .compile({.checkpointer = storage, .limits = {.state_bytes = 2000}})
            .invoke()
            .requests.at(0)
            .kind == sg::RequestKind::in_doubt);

  const Builder inner = single("ask", asks({"inner"})).add_node("bad", fails(1)).add_edge(sg::START, "bad");
  const auto result = around(inner, {.on_error = handled})
                          .add_node("pay", lost_reply)
                          .add_edge(sg::START, "pay")
                          .compile({.checkpointer = storage})
                          .invoke();
  CHECK(log_of(result) == Strings{"handled"});
  CHECK(sg::find_request(*storage, request_of(result)).node == "pay");
}

STORE_TEST("a cached result does not stand in for a task that is in doubt") {
  bool answers = false;
  const auto pay = [&](const State& state, sg::Context& context) { answers ? void() : lost_reply(state, context); };
  const Graph graph = around(single("pay", pay), {.cache = sg::CachePolicy{}}).compile({.checkpointer = storage});
  const std::string doubt = request_of(graph.invoke({}, on_t));
  answers = true;
  graph.invoke();
  CHECK(request_of(graph.recover("t")) == doubt);
}

STORE_TEST("a task that goes past its question into a doubt can no longer be rejected, and knows it is recovering") {
  Counter runs = 0;
  const auto node = [&](const State& state, sg::Context& context) {
    if (++runs == 1) (void)context.interrupt("retry?");
    if (runs == 2) lost_reply(state, context);
    return sg::update(&State::flag, context.recovering());
  };
  const Graph graph = single("pay", node, {.on_reject = sg::END}).compile({.checkpointer = storage});
  const std::string question = request_of(graph.invoke({}, on_t));
  const std::string doubt = request_of(graph.resume("t"));
  CHECK_ERROR(graph.reject(question), stale, "stale");
  CHECK(graph.settle_not_done(doubt).values.flag);
}

STORE_TEST("a Send that an approver edited keeps its effect through a later edit") {
  Counter transfers = 0;
  Counter tries = 0;
  const auto pay = [&](const State&, sg::Context& context) {
    context.once("transfer", [&] { ++transfers; });
    if (++tries == 1) throw std::runtime_error("after paying");
  };
  const Graph graph = single("a", [](const State&) { return Command{.go_to = {sg::Send("pay", State{.n = 100})}}; })
                          .add_node("pay", pay, {.requires_approval = true, .editable = {"n"}, .safe_to_repeat = true})
                          .compile({.checkpointer = storage});
  CHECK_THROWS(graph.approve(request_of(graph.invoke({}, on_t)), {.set = {{"/n", 50}}}));
  graph.approve(request_of(graph.update_state("t", logged("edit"))));
  CHECK(transfers == 1);
}

STORE_TEST("no edit follows the edges of a gate that did not open") {
  const Builder builder = single("pay", logs("paid"), {.requires_approval = true, .on_reject = "escalate"})
                              .add_node("escalate", logs("escalated"), {.requires_approval = true})
                              .add_node("ship", logs("shipped"))
                              .add_edge("pay", "ship");
  const Graph graph = builder.compile({.checkpointer = storage});
  graph.reject(request_of(graph.reject(request_of(graph.invoke({}, on_t)))));
  CHECK(graph.update_state("t", {}).next == Strings{"escalate"});
  CHECK(graph.update_state("t", {}, {.as_node = sg::START}).next == Strings{"pay"});
  CHECK_ERROR(graph.update_state("t", {}), ambiguous_update, "\"pay\" did not run");

  const Graph nested = around(builder).compile({.checkpointer = storage});
  CHECK_ERROR(nested.update_state(nested.invoke().thread, {}, {.as_node = "sub"}), invalid_input, "requires approval");
}

STORE_TEST("a subgraph's interrupt_after is stored no later than its step") {
  const Graph graph = around(single("draft", logs("draft"), {.interrupt_after = true})
                                 .add_node("send", logs("sent"))
                                 .add_edge("draft", "send"))
                          .compile({.checkpointer = storage, .clock = [ticks = std::make_shared<Counter>()] {
                                      return sg::Time(sg::Duration(++*ticks));
                                    }});
  const sg::Request pause = graph.invoke({}, on_t).requests.at(0);
  const auto records = storage->records("t", {}, sg::LogView::all);
  const auto step = std::ranges::find_if(
      records, [](const sg::Record& record) { return contains(record.body, R"("ran":["draft"])"); });
  REQUIRE(step != records.end());
  CHECK(pause.created_at < step->time);
}

STORE_TEST("repairing a conflict keeps the writes that were not in it") {
  const Graph graph = single("pay", [](const State&) { return logged("paid").set(&State::n, 1); })
                          .add_node("other", [](const State&) { return sg::update(&State::n, 2); })
                          .add_edge(sg::START, "other")
                          .compile({.checkpointer = storage});
  CHECK_THROWS(graph.invoke({}, on_t));
  CHECK(graph.update_state("t", sg::update(&State::n, 3), {.as_node = "other"}).values == State{3, false, 0, {"paid"}});
}

STORE_TEST("a saved write that its reducer refuses leaves the thread readable") {
  const Graph graph = single("a", [](const State&) { return sg::update(&State::total, INT32_MAX); })
                          .add_node("ask", asks({"?"}))
                          .add_edge(sg::START, "ask")
                          .compile({.checkpointer = storage});
  const auto paused = graph.invoke(sg::update(&State::total, 1), on_t);
  CHECK((paused.values.total == 1 && paused.next == Strings{"a", "ask"}));
  CHECK_ERROR(graph.answer(request_of(paused), "yes"), invalid_value, "overflowed");
  CHECK(graph.get_state("t").next == Strings{"a"});
}

STORE_TEST("an approver cannot replace a list that a task beside the subgraph adds to") {
  const Graph graph = around(single("pay", logs("paid"), {.requires_approval = true, .editable = {"log"}}))
                          .add_node("z", logs("z"))
                          .add_edge(sg::START, "z")
                          .compile({.checkpointer = storage});
  CHECK_ERROR(graph.approve(request_of(graph.invoke(logged("x"))), {.set = {{"/log/0", "y"}}}), invalid_input,
              "cannot replace \"log\"");
}

STORE_TEST("a migration's function is never passed over for writes that it cannot see") {
  const Builder inner = single("set", [](const State&) { return sg::update(&State::n, 9); })
                            .add_node("ask", asks({"?"}))
                            .add_edge("set", "ask");
  const std::string request = request_of(around(inner).compile({.checkpointer = storage}).invoke());
  const Graph next =
      Builder("test", 2)
          .add_subgraph("sub", inner)
          .add_edge(sg::START, "sub")
          .add_migration(1, {.state = [](sg::JsonObject& state) { state["n"] = state["n"].as_int64() * 100; }})
          .compile({.checkpointer = storage});
  CHECK_ERROR(next.answer(request, "yes"), graph_mismatch, "unapplied write to \"n\"");
}

STORE_TEST("pitfall B4: start returns only once the input is stored, or refused") {
  const Graph graph =
      single("a", [](const State&, sg::Context& context) { context.sleep_for(1h); }).compile({.checkpointer = storage});
  auto handle = graph.start(sg::update(&State::n, 7), on_t);
  CHECK(graph.get_state("t").values.n == 7);
  CHECK_ERROR(graph.start({}, on_t).get(), busy, "\"t\"");
}

STORE_TEST("a list that is filled and cleared in turn still gets snapshots") {
  const auto churn = [](const State& state) {
    return (state.n % 2 == 0 ? logged(std::string(1000, 'x')) : sg::overwrite(&State::log, {}))
        .set(&State::n, state.n + 1);
  };
  single("a", churn)
      .add_conditional_edges("a", [](const State& state) { return state.n < 300 ? "a" : sg::END; })
      .compile({.checkpointer = storage})
      .invoke({}, on_t);
  CHECK(storage->load("t").value().lineage.size() < 30);
}

}  // namespace
}  // namespace testing
