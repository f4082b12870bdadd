#include "support/testing.hpp"

namespace testing {
namespace {

using Mode = sg::StreamMode;

Builder talkative() {
  const auto talk = [](const State&, sg::Context& context) {
    context.emit("working");
    context.emit_token("Hel");
    return logged("inner").set(&State::n, 1);
  };
  return single("first", logs("first"))
      .add_subgraph("sub", single("talk", talk).add_node("more", logs("more")).add_edge("talk", "more"))
      .add_edge("first", "sub");
}

Strings events_of(const Graph& graph, Mode modes) {
  Strings events;
  graph.stream({}, modes, [&](const sg::Event& event) {
    const std::string data =
        event.mode == Mode::values ? sg::join(event.values<State>()->log) : sg::dump_json(event.data);
    events.push_back(sg::concat(event.subgraph, '|', event.node, '|', event.step, '|', data));
  });
  return events;
}

STORE_TEST("each mode streams its events in order, from any depth") {
  for (const Graph& graph : {talkative().compile(), talkative().compile({.checkpointer = storage})}) {
    CHECK(events_of(graph, Mode::values) == Strings{"||0|", "||1|first", "sub||0|first", "sub||1|first, inner",
                                                    "sub||2|first, inner, more", "||2|first, inner, more"});
    CHECK(events_of(graph, Mode::updates) ==
          Strings{R"(|first|1|{"log":["first"]})", R"(sub|talk|1|{"log":["inner"],"n":1})",
                  R"(sub|more|2|{"log":["more"]})", R"(|sub|2|{"log":["inner","more"],"n":1})"});
    CHECK(events_of(graph, Mode::custom | Mode::tokens) == Strings{R"(sub|talk|1|"working")", R"(sub|talk|1|"Hel")"});
    const Strings tasks = events_of(graph, Mode::tasks);
    REQUIRE(tasks.size() == 8);
    CHECK(tasks.front() == R"(|first|1|{"event":"start","attempt":1})");
    CHECK(tasks.back() == R"(|sub|2|{"event":"end","attempt":1})");
  }
}

STORE_TEST("a listener hears of a step only once it is stored") {
  const Graph graph = talkative().compile({.checkpointer = storage});
  std::vector<std::int64_t> steps;
  graph.stream(
      {}, Mode::checkpoints | Mode::values,
      [&](const sg::Event& event) {
        if (event.mode == Mode::checkpoints) {
          steps.push_back(event.step);
          CHECK(storage->lineage("t", event.data.at("id").as_int64()).size() > 0);
        } else if (event.subgraph.empty()) {
          CHECK(graph.get_state("t").values == *event.values<State>());
        }
      },
      on_t);
  CHECK(steps == std::vector<std::int64_t>{-1, 0, 1, 2});
}

STORE_TEST("a listener that throws stops the run between steps, and loses nothing") {
  const Graph graph = talkative().compile({.checkpointer = storage});
  CHECK_ERROR(graph.stream(
                  {}, Mode::updates, [](const sg::Event&) { throw std::runtime_error("gone"); }, on_t),
              cancelled, "the listener threw: gone");
  CHECK(log_of(graph.recover("t")) == Strings{"first", "inner", "more"});
}

}  // namespace
}  // namespace testing
