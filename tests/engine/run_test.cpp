#include <random>

#include "support/faulty_checkpointer.hpp"

namespace testing {
namespace {

template <class Node>
Builder fan_out(int width, const Node& node) {
  Builder builder("test");
  for (int i = 0; i < width; ++i)
    builder.add_node(sg::concat('n', i), [=](const State&) { return node(i); }).add_edge(sg::START, sg::concat('n', i));
  return builder;
}

TEST_CASE("eight blocking nodes overlap by default, and their finishing order does not matter") {
  Counter started = 0;
  Counter next_to_finish = 7;
  const Graph graph = fan_out(8, [&](int i) {
                        ++started;
                        if (!eventually([&] { return started == 8 && next_to_finish == i; }))
                          throw std::runtime_error("the tasks did not overlap");
                        --next_to_finish;
                        return logged(std::to_string(i));
                      }).compile();
  CHECK(log_of(graph.invoke()) == Strings{"0", "1", "2", "3", "4", "5", "6", "7"});
}

TEST_CASE("max_concurrency caps the tasks that run at once") {
  for (const int cap : {1, 3}) {
    Counter running = 0;
    Counter reached = 0;
    const Graph graph = fan_out(9, [&](int) {
                          const int now = ++running;
                          if (now == cap) ++reached;
                          eventually([&] { return reached > 0; });
                          std::this_thread::sleep_for(3ms);
                          --running;
                          return sg::update(&State::total, now > cap ? 100 : 1);
                        }).compile();
    CHECK(graph.invoke({}, {.max_concurrency = static_cast<std::size_t>(cap)}).values.total == 9);
    CHECK(reached > 0);
  }
}

STORE_TEST("many threads share one graph, each with steps of mixed fast and slow tasks") {
  const Graph graph = fan_out(10, [](int i) {
                        if (i % 4 == 1)
                          std::this_thread::sleep_for(std::chrono::microseconds(std::random_device()() % 2000));
                        return sg::update(&State::total, i);
                      }).compile({.checkpointer = storage});
  Counter right = 0;
  std::vector<std::jthread> callers(6);
  for (auto& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 10; ++i) right += graph.get_state(graph.invoke().thread).values.total == 45 ? 1 : 0;
    });
  }
  callers.clear();
  CHECK(right == 60);
}

STORE_TEST("a slow task's finished siblings are saved without waiting for it") {
  std::optional<Graph> graph;
  graph = fan_out(3, [&](int i) {
            if (i == 1 && !eventually([&] { return log_of(graph->get_state("t")) == Strings{"0", "2"}; }))
              throw std::runtime_error("not saved");
            return logged(std::to_string(i));
          }).compile({.checkpointer = storage});
  CHECK(log_of(graph->invoke({}, on_t)) == Strings{"0", "1", "2"});
}

STORE_TEST("a step of one task is one commit, trace included") {
  const auto counted = std::make_shared<FaultyCheckpointer>(storage);
  const Graph graph =
      single("step", [](const State& state) {
        return sg::update(&State::n, state.n + 1);
      }).add_conditional_edges("step", [](const State& state) {
          return state.n < 5 ? "step" : sg::END;
        }).compile({.checkpointer = counted});
  graph.invoke({}, on_t);
  CHECK(counted->commits() == 1 + 5);
  const auto trace = sg::read_trace(*storage, "t");
  REQUIRE(trace.size() == 5);
  CHECK((trace[4].node == "step" && trace[4].step == 5 && trace[4].attempt == 1 && trace[4].writes == Strings{"n"}));
}

STORE_TEST("a second invoke keeps the fields that it does not name") {
  const Graph graph = single("a", logs("a")).compile({.checkpointer = storage});
  graph.invoke(sg::update(&State::n, 4), on_t);
  CHECK(graph.invoke(sg::update(&State::flag, true), on_t).values == State{4, true, 0, {"a", "a"}});
}

STORE_TEST("prepare adds to the input, and its refusal stores nothing") {
  const Graph graph = single("a", logs("a"))
                          .set_prepare([](const State& state, const sg::Intake&) {
                            if (state.n < 0) throw sg::Error(sg::Errc::invalid_input, "n is negative");
                            return sg::update(&State::total, state.n * 2);
                          })
                          .compile({.checkpointer = storage});
  CHECK(graph.invoke(sg::update(&State::n, 4).set(&State::log, {"in"}), on_t).values ==
        State{4, false, 8, {"in", "a"}});
  const std::string before = dump(storage);
  CHECK_ERROR(graph.invoke(sg::update(&State::n, -1), on_t), invalid_input, "negative");
  CHECK(dump(storage) == before);
}

STORE_TEST("an error names the thread, step and node path, and keeps its cause") {
  const Graph graph = Builder("test")
                          .add_subgraph("billing", single("pay", fails(1)))
                          .add_edge(sg::START, "billing")
                          .compile({.checkpointer = storage});
  const sg::Error error = error_of([&] { graph.invoke({}, on_t); });
  CHECK(std::string(error.what()) == R"(thread "t", step 1, node "billing/pay": scripted failure)");
  CHECK((error.thread() == "t" && error.node() == "billing/pay"));
  CHECK_THROWS_WITH(std::rethrow_exception(error.cause()), "scripted failure");
  CHECK(graph.get_state("t").error == error.what());
}

STORE_TEST("a router's failure fails its own task, and its siblings stay finished") {
  Counter sibling = 0;
  Counter routed = 0;
  const Graph graph =
      single("a", logs("a", &sibling))
          .add_node("b", logs("b"))
          .add_edge(sg::START, "b")
          .add_conditional_edges(
              "b", [&](const State&) { return ++routed == 1 ? throw std::runtime_error("lost") : sg::END; })
          .compile({.checkpointer = storage});
  CHECK_ERROR(graph.invoke({}, on_t), node_failed, "node \"b\": a router or reducer threw: lost");
  CHECK(graph.get_state("t").next == Strings{"b"});
  CHECK(log_of(graph.resume("t")) == Strings{"a", "b"});
  CHECK(sibling == 1);
}

STORE_TEST("a Send carries a payload of its own type, through a pause too") {
  const auto build = [&](const sg::Targets& targets) {
    return Builder("test")
        .add_node("greet", [](const std::string& name) { return logged("hello " + name); })
        .add_conditional_edges(sg::START, [targets](const State&) { return targets; })
        .compile({.checkpointer = storage, .interrupt_before = {"greet"}, .limits = {.tasks_in_step = 3}});
  };
  const Graph graph = build({sg::Send("greet", "b"), sg::Send("greet", "a"), sg::Send("greet", "a")});
  CHECK(graph.invoke({}, on_t).requests.at(0).shown == "b");
  CHECK(log_of(graph.resume("t")) == Strings{"hello b", "hello a", "hello a"});
  CHECK_ERROR(build({sg::Send("greet", 5)}).invoke(), unknown_node, "another type");
  CHECK_ERROR(build({"greet"}).invoke(), unknown_node, "needs a Send");
  CHECK_ERROR(build(sg::Targets(4, sg::Send("greet", "a"))).invoke(), limit_exceeded, "limit of 3 tasks");
}

struct Tally {
  int left = 0;
  sg::Append<std::string> notes;
};
BOOST_DESCRIBE_STRUCT(Tally, (), (left, notes))

STORE_TEST("a subgraph with its own state maps in and out, and pauses at any depth") {
  Counter laps = 0;
  const auto countdown =
      sg::StateGraph<Tally>("countdown")
          .add_node("lap",
                    [&](const Tally& tally, sg::Context& context) {
                      const std::string note =
                          tally.left == 1 ? context.interrupt<std::string>("last?") : (++laps, "lap");
                      return sg::update(&Tally::left, tally.left - 1).set(&Tally::notes, {note});
                    })
          .add_edge(sg::START, "lap")
          .add_conditional_edges("lap", [](const Tally& tally) { return tally.left > 0 ? "lap" : sg::END; });
  const auto middle = Builder("middle")
                          .add_subgraph(
                              "count", countdown, [](const State& state) { return sg::update(&Tally::left, state.n); },
                              [](const Tally& tally) { return logged(sg::join(tally.notes, "+")); })
                          .add_edge(sg::START, "count");
  const Graph graph =
      Builder("test").add_subgraph("middle", middle).add_edge(sg::START, "middle").compile({.checkpointer = storage});

  const auto paused = graph.invoke(sg::update(&State::n, 3), on_t);
  CHECK(paused.requests.at(0).node == "middle/count/lap");
  CHECK(log_of(graph.answer(request_of(paused), "yes")) == Strings{"lap+lap+yes"});
  CHECK(laps == 2);
}

STORE_TEST("history comes in pages, and a fork leaves the old branch readable") {
  const Graph graph =
      single("step", [](const State& state) {
        return sg::update(&State::n, state.n + 1);
      }).add_conditional_edges("step", [](const State& state) {
          return state.n < 150 ? "step" : sg::END;
        }).compile({.checkpointer = storage});
  graph.invoke({}, on_t);
  std::int64_t expected = 150;
  for (auto page = graph.get_state_history("t", {.limit = 40}); !page.empty();
       page = graph.get_state_history("t", {40, page.back().id})) {
    for (const auto& entry : page)
      REQUIRE((entry.step == expected-- && entry.values().n == std::max<std::int64_t>(entry.step, 0)));
  }
  CHECK(expected == -2);
  CHECK(storage->load("t").value().lineage.size() < 60);

  const auto old = graph.get_state_history("t", {.limit = 3});
  graph.update_state("t", sg::update(&State::n, 500), {.checkpoint = old[2].id});
  CHECK(graph.get_state_history("t").front().parent == old[2].id);
  CHECK(old[0].values().n == 150);
  CHECK_ERROR(graph.replay("t", 9999), not_found, "no checkpoint 9999");
}

STORE_TEST("pitfall D4: a join that never fires is named in the result") {
  const Builder builder = single("a", logs("a"))
                              .add_node("b", logs("b"))
                              .add_node("both", logs("both"))
                              .add_join({"a", "b"}, "both")
                              .add_conditional_edges(sg::START, [](const State&) { return sg::END; }, {"b"});
  const std::vector<sg::UnfiredJoin> expected{{"both", {"b"}}};
  CHECK(builder.compile().invoke().unfired_joins == expected);
  CHECK(builder.compile({.checkpointer = storage}).invoke({}, on_t).status == sg::Status::done);
  CHECK(sg::read_thread(*storage, "t").unfired_joins == expected);
}

TEST_CASE("calls that need a checkpointer say so") {
  const Graph graph = single("ask", asks({"why?"})).compile();
  CHECK_ERROR(graph.invoke(), invalid_graph, "needs a checkpointer");
  CHECK_ERROR(graph.invoke({}, on_t), invalid_input, "pass a checkpointer");
  CHECK_ERROR(graph.get_state("t"), invalid_input, "pass a checkpointer");
}

}  // namespace
}  // namespace testing
