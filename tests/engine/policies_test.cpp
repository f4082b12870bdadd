#include "support/testing.hpp"

namespace testing {
namespace {

Update hang(const State& /*state*/, sg::Context& context) {
  context.sleep_for(1h);
  return logged("late");
}

STORE_TEST("retries are bounded, traced, and only for the errors that the policy names") {
  const sg::RetryPolicy thrice{.max_attempts = 3, .initial_delay = 1us};
  CHECK(log_of(single("a", fails(2), {.retry = thrice}).compile({.checkpointer = storage}).invoke({}, on_t)) ==
        Strings{"recovered"});
  const auto trace = sg::read_trace(*storage, "t");
  REQUIRE(trace.size() == 3);
  CHECK((trace[1].attempt == 2 && contains(trace[1].error, "scripted failure") && trace[2].error.empty()));
  CHECK_ERROR(single("a", fails(3), {.retry = thrice}).compile().invoke(), node_failed, "scripted");

  int attempts = 0;
  const auto buggy = [&](const State&, sg::Context& context) {
    attempts = context.attempt(), throw std::out_of_range("bug");
  };
  CHECK_ERROR(single("a", buggy, {.retry = thrice}).compile().invoke(), node_failed, "bug");
  CHECK(attempts == 1);
  sg::RetryPolicy picky = thrice;
  picky.retry_on = [](const std::exception& error) {
    return dynamic_cast<const std::out_of_range*>(&error) != nullptr;
  };
  CHECK_ERROR(single("a", buggy, {.retry = picky}).compile().invoke(), node_failed, "bug");
  CHECK(attempts == 3);
}

STORE_TEST("pitfall F4: a timeout stops the attempt and discards its result") {
  const Graph graph = single("a", hang, {.retry = {.max_attempts = 2, .initial_delay = 1us}, .timeout = 2ms})
                          .compile({.checkpointer = storage});
  CHECK_ERROR(graph.invoke({}, on_t), timeout, "timeout of 2 ms");
  CHECK(log_of(graph.get_state("t")).empty());
  CHECK(sg::read_trace(*storage, "t").size() == 2);
}

TEST_CASE("a subgraph's timeout and a run's deadline reach the innermost node, and cut a back-off short") {
  const auto outer = [](sg::NodeOptions<State> options) {
    return Builder("test")
        .add_subgraph("sub", single("a", hang), std::move(options))
        .add_edge(sg::START, "sub")
        .compile();
  };
  CHECK_ERROR(outer({.timeout = 2ms}).invoke(), timeout, "node \"sub\"");
  CHECK_ERROR(outer({}).invoke({}, {.deadline = 2ms}), timeout, "deadline");
  CHECK_ERROR(single("a", fails(1), {.retry = {.max_attempts = 2, .initial_delay = 1h}})
                  .compile()
                  .invoke({}, {.deadline = 2ms}),
              timeout, "deadline");
}

STORE_TEST("an error handler writes, and its route replaces the node's edges") {
  const auto run = [&](const sg::Targets& route) {
    const auto handle = [=](const State&, const sg::Error& error) { return Command{logged(error.node()), route}; };
    return log_of(single("risky", fails(1), {.on_error = handle})
                      .add_node("next", logs("next"))
                      .add_node("apologise", logs("sorry"))
                      .add_edge("risky", "next")
                      .compile({.checkpointer = storage})
                      .invoke());
  };
  CHECK(run({"apologise"}) == Strings{"risky", "sorry"});
  CHECK(run({}) == Strings{"risky", "next"});
  const auto rethrow = [](const State&, const sg::Error&) -> Command { throw std::runtime_error("handler broke"); };
  CHECK_ERROR(single("risky", fails(1), {.on_error = rethrow}).compile().invoke(), node_failed, "handler broke");
}

TEST_CASE("a cached node runs once for each input, until its result is too old or pushed out") {
  Counter runs = 0;
  const FakeClock clock;
  const Graph graph = single("a", logs("a", &runs),
                             {.cache = sg::CachePolicy{1min, 2},
                              .cache_key = [](const State& state) { return std::to_string(state.n); }})
                          .compile({.clock = clock});
  const auto runs_after = [&](int n) {
    CHECK(log_of(graph.invoke(sg::update(&State::n, n).set(&State::total, runs.load()))) == Strings{"a"});
    return runs.load();
  };
  CHECK(std::vector{runs_after(1), runs_after(1), runs_after(2), runs_after(1), runs_after(3), runs_after(1),
                    runs_after(2)} == std::vector{1, 1, 2, 2, 3, 3, 4});
  clock.advance(1min);
  CHECK(runs_after(2) == 5);
}

STORE_TEST("a person's answer is never cached for another thread") {
  const Graph graph = single("ask", asks({"sure?"}), {.cache = sg::CachePolicy{}}).compile({.checkpointer = storage});
  graph.answer(request_of(graph.invoke()), "yes");
  CHECK(graph.invoke().status == sg::Status::paused);
}

STORE_TEST("a background run can be cancelled, keeps its finished work, and resumes") {
  Counter quick = 0;
  Counter slow = 0;
  const Graph graph =
      single("quick", logs("quick", &quick))
          .add_node("slow",
                    [&](const State& state, sg::Context& context) {
                      return ++slow == 1 ? hang(state, context) : logged(context.recovering() ? "again" : "new");
                    })
          .add_edge(sg::START, "slow")
          .compile({.checkpointer = storage});
  auto handle = graph.start({});
  REQUIRE(eventually([&] { return slow == 1; }));
  CHECK(!handle.wait_for(0s));
  handle.cancel();
  CHECK_ERROR(handle.get(), cancelled, "cancelled");
  CHECK(graph.get_state(handle.thread()).status == sg::Status::cancelled);
  CHECK(log_of(graph.recover(handle.thread())) == Strings{"quick", "again"});
  CHECK(quick == 1);
}

STORE_TEST("pitfall G3: a run's context reaches its nodes, and no stored byte, event or error") {
  struct Keys {
    std::string api;
  };
  const auto node = [](const State&, sg::Context& context) {
    context.once("call", [&] { return context.get<Keys>().api.size(); });
    throw std::runtime_error("refused");
  };
  std::string seen;
  const sg::RunOptions options{.thread = "t",
                               .context = Keys{"sk-MARKER"},
                               .stream = sg::StreamMode::all,
                               .on_event = [&](const sg::Event& event) {
                                 seen += sg::dump_json(event.data) + sg::dump_json(event.values_as_json());
                               }};
  seen += error_of([&] { single("a", node).compile({.checkpointer = storage}).invoke({}, options); }).what();
  seen += dump(storage);
  CHECK(contains(seen, R"("result":9)"));
  CHECK(!contains(seen, "MARKER"));
  CHECK_ERROR(single("a", [](const State&, sg::Context& context) { (void)context.get<int>(); }).compile().invoke(),
              node_failed, "RunOptions::context");
}

}  // namespace
}  // namespace testing
