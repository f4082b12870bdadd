#include <random>

#include "support/testing.hpp"

namespace testing {
namespace {

/// Has loops, Sends, a subgraph, a question, a gate, an effect and a failure, chosen by `n`.
Builder everything() {
  const auto risky = [](const State& state) {
    return state.flag ? throw std::runtime_error("scripted failure") : logged("risky");
  };
  const auto pay = [](const State& state, sg::Context& context) {
    return sg::update(&State::total, context.once("transfer", [&] { return state.n; }));
  };
  const auto route = [](const State& state) {
    const std::vector<sg::Targets> routes{{sg::END}, {"sub", "risky"},
                                          {"pay"},   {sg::Send("work", 1), sg::Send("work", 2)},
                                          {"tick"},  {"risky", "work_done"}};
    return routes.at(static_cast<std::size_t>(state.n) % routes.size());
  };
  return single(
             "tick",
             [](const State& state) { return logged(std::string(state.n % 5 * 300, 'x')).set(&State::n, state.n + 1); })
      .add_subgraph("sub", single("first", logs("first")).add_node("ask", asks({"?"})).add_edge("first", "ask"))
      .add_node("risky", risky)
      .add_node("pay", pay, {.requires_approval = true, .editable = {"n"}})
      .add_node("work", [](const int& amount) { return sg::update(&State::total, amount); })
      .add_node("work_done", logs("work done"), {.interrupt_before = true})
      .add_conditional_edges("tick", route)
      .add_join({"sub", "risky"}, "tick")
      .add_edge("pay", "tick")
      .add_edge("work", "work_done");
}

/// Performs the operation that `seed` picks, and describes its outcome and the whole store without the random ids.
std::string perform(const Graph& graph, std::uint32_t seed) {
  std::mt19937 random(seed);
  sg::Checkpointer& storage = *graph.checkpointer();
  const std::string thread = sg::concat('t', random() % 4);
  const int number = static_cast<int>(random() % 12);
  const auto history = graph.get_state_history(thread, {.limit = 12});
  const sg::CheckpointId checkpoint = history.empty() ? 1 : history[random() % history.size()].id;
  const auto requests = storage.requests({.thread = thread});
  const std::string request =
      requests.empty() ? "none" : requests[random() % 4 == 0 ? random() % requests.size() : requests.size() - 1].id;
  const Update values = sg::update(&State::n, number).set(&State::flag, random() % 3 == 0);
  const std::vector<std::function<void()>> operations{
      [&] { graph.invoke(values, {.thread = thread}); },
      [&] { graph.invoke(sg::overwrite(&State::log, {}), {.thread = thread, .recursion_limit = 2}); },
      [&] { graph.resume(thread); },
      [&] { graph.recover(thread); },
      [&] { graph.approve(request); },
      [&] { graph.approve(request, {.set = {{"/n", number}}}); },
      [&] { graph.reject(request); },
      [&] { graph.answer(request, "yes"); },
      [&] { graph.update_state(thread, values); },
      [&] { graph.update_state(thread, values, {.as_node = "tick", .checkpoint = checkpoint}); },
      [&] { graph.replay(thread, checkpoint); },
      [&] {
        number == 0 ? sg::delete_thread(storage, thread) : void(sg::prune(storage, {.keep_checkpoints = 4 * number}));
      },
  };
  std::string seen = "ok";
  try {
    operations[random() % operations.size()]();
  } catch (const sg::Error& error) {
    seen = sg::name_of(error.code());
  }
  const auto state = graph.get_state(thread);
  seen += sg::concat(' ', sg::name_of(state.status), sg::to_json_text(state.values), sg::to_json_text(state.next),
                     state.error);
  for (const sg::ThreadInfo& info : storage.threads({})) seen += sg::concat(info.thread, sg::name_of(info.status));
  for (const sg::Request& made : storage.requests({}))
    seen += sg::concat(made.thread, made.task, sg::name_of(made.kind), sg::name_of(made.status));
  for (const auto& entry : graph.get_state_history(thread, {.limit = 6})) {
    seen += sg::concat(entry.step, sg::name_of(entry.source), sg::to_json_text(entry.next),
                       sg::to_json_text(entry.values()));
  }
  return seen;
}

TEST_CASE("random operations give the same answers in a database, reopened at random, as in memory") {
  std::map<std::string, int> outcomes;
  for (std::uint32_t seed = 1; seed <= scaled(3, 20); ++seed) {
    const TestDatabase database;
    std::mt19937 random(seed);
    const Graph model = everything().compile({.checkpointer = sg::memory_checkpointer()});
    std::optional<Graph> real;
    for (int operation = 0; operation < 250; ++operation) {
      CAPTURE(seed);
      CAPTURE(operation);
      if (random() % 3 == 0) real.reset();
      if (!real) real = model.with_storage(database.open());
      const std::uint32_t choice = random();
      const std::string expected = perform(model, choice);
      REQUIRE(perform(*real, choice) == expected);
      ++outcomes[expected.substr(0, expected.find(' '))];
    }
  }
  for (const char* outcome : {"ok", "stale", "already_decided", "node_failed", "not_found", "recursion_limit"})
    CHECK_MESSAGE(outcomes[outcome] > 0, std::string(outcome));
  CHECK(outcomes["damaged"] + outcomes["graph_mismatch"] + outcomes["storage"] == 0);
}

}  // namespace
}  // namespace testing
