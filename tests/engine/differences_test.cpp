// Where stepgraph differs from LangGraph on purpose, by the rows of docs/coming-from-langgraph.md.

#include "support/testing.hpp"

namespace testing {
namespace {

Graph stored(const Builder& builder, const Storage& storage, Strings pause_before = {}) {
  return builder.compile({.checkpointer = storage, .interrupt_before = std::move(pause_before)});
}

Builder around(const Builder& inner) { return Builder("test").add_subgraph("sub", inner).add_edge(sg::START, "sub"); }

auto sets_n(int n) {
  return [n](const State&) { return sg::update(&State::n, n); };
}

auto goes_to(const sg::Targets& targets, bool to_parent = false) {
  return [=](const State&) { return Command{logged("command"), targets, to_parent}; };
}

Builder with_sibling(Builder builder, const std::string& name, const std::function<Update(const State&)>& node) {
  return builder.add_node(name, node).add_edge(sg::START, name);
}

/// START leads to "a" and "b"; "a" joins "late", which follows "b", into "both".
Builder uneven_join() {
  return with_sibling(single("a", logs("a")), "b", logs("b"))
      .add_node("late", logs("late"))
      .add_node("both", logs("both"))
      .add_edge("b", "late")
      .add_join({"a", "late"}, "both");
}

STORE_TEST("difference H1: only a subgraph's own writes reach its parent") {
  const auto adds = [](const State&) { return logged("inner").set(&State::total, 1); };
  const Update input = logged("in").set(&State::total, 10).set(&State::n, 1);
  CHECK(stored(with_sibling(around(single("x", adds)), "z", sets_n(2)), storage).invoke(input).values ==
        State{2, false, 11, {"in", "inner"}});
  const Builder replaces = single("x", [](const State&) { return sg::overwrite(&State::log, {"new"}); })
                               .add_node("y", logs("y"))
                               .add_edge("x", "y");
  CHECK(log_of(stored(with_sibling(around(replaces), "z", logs("z")), storage).invoke(input)) == Strings{"new", "y"});
}

STORE_TEST("difference H2: a parent Command delivers the subgraph's earlier writes") {
  const Builder inner = single("x", logs("x")).add_node("y", goes_to({"after"}, true)).add_edge("x", "y");
  CHECK(log_of(stored(around(inner).add_node("after", logs("after")), storage).invoke()) ==
        Strings{"x", "command", "after"});
}

STORE_TEST("difference H3, difference D9, difference D10: a route to nowhere fails its task") {
  CHECK_ERROR(stored(single("a", goes_to({"typo"})), storage).invoke({}, on_t), unknown_node,
              "node \"a\": routes to \"typo\"");
  CHECK(sg::read_thread(*storage, "t").next == Strings{"a"});
  CHECK_ERROR(stored(single("a", goes_to({sg::Send("typo", State{})})), storage).invoke(), unknown_node, "\"typo\"");
  CHECK_ERROR(stored(single("a", goes_to({}, true)), storage).invoke(), unknown_node, "this is the top graph");
}

STORE_TEST("difference H4, difference D12: after a conflict the thread is readable, and an update repairs it") {
  const Graph graph =
      stored(with_sibling(single("a", sets_n(1)), "b", sets_n(2)).add_node("c", logs("c")).add_edge("a", "c"), storage);
  CHECK_ERROR(graph.invoke(sg::update(&State::n, 9), on_t), conflicting_writes, R"("a" and "b" both set "n")");
  CHECK(graph.get_state("t").values.n == 9);
  CHECK(graph.get_state("t").next == Strings{"a", "b"});
  graph.update_state("t", sg::update(&State::n, 3), {.as_node = "a"});
  CHECK(graph.resume("t").values == State{3, false, 0, {"c"}});
}

STORE_TEST("difference H5: a deferred node waits for Sends") {
  const Builder builder = single("a", goes_to({sg::Send("work", State{})}))
                              .add_node("work", logs("work"))
                              .add_node("last", logs("last"), {.defer = true})
                              .add_edge("a", "last");
  CHECK(log_of(stored(builder, storage).invoke()) == Strings{"command", "work", "last"});
}

STORE_TEST("difference H6, difference H12: an update makes a released deferred node wait again, or skips it") {
  const Builder builder =
      single("a", logs("a"))
          .add_node("last", logs("last"), {.defer = true})
          .add_node("b", logs("b"))
          .add_edge("a", "last")
          .add_conditional_edges("a", [](const State& state) { return state.flag ? "b" : sg::END; });
  const Graph graph = stored(builder, storage, {"last"});
  CHECK(graph.invoke({}, on_t).next == Strings{"last"});
  CHECK(graph.update_state("t", sg::update(&State::flag, true)).next == Strings{"b"});
  CHECK(graph.resume("t").next == Strings{"last"});
  CHECK(graph.update_state("t", {}, {.as_node = "last"}).status == sg::Status::done);
}

STORE_TEST("difference H7, difference H9: an answer is used once, and a task that asks again is still next") {
  const Graph graph = stored(single("ask", asks({"one", "two"})), storage);
  graph.answer(request_of(graph.invoke({}, on_t)), "1");
  const auto again = graph.resume("t");
  CHECK(again.next == Strings{"ask"});
  CHECK(again.requests.at(0).question == "two");
  CHECK(log_of(graph.answer(request_of(again), "2")) == Strings{"1", "2"});
}

STORE_TEST("difference H8: an answer with no question is refused") {
  const Graph graph = stored(single("ask", asks({"one"})), storage, {"ask"});
  const std::string gate = request_of(graph.invoke({}, on_t));
  CHECK_ERROR(graph.only_question("t"), invalid_input, "0 open questions");
  CHECK_ERROR(graph.resume_with("t", {{gate, "early"}}), invalid_input, "not a question");
  CHECK(graph.resume("t").requests.at(0).question == "one");
}

STORE_TEST("difference H10: exactly the unanswered questions are listed, in a failed subgraph too") {
  const Graph graph = stored(around(with_sibling(single("ask", asks({"one"})), "bad", fails(2))), storage);
  CHECK_ERROR(graph.invoke({}, on_t), node_failed, "sub/bad");
  CHECK_ERROR(graph.answer(request_of(graph.get_state("t")), "1"), node_failed, "sub/bad");
  CHECK(graph.get_state("t").requests.empty());
  CHECK(graph.get_state("t").next == Strings{"sub"});
}

STORE_TEST("difference H11: an update keeps a pending goto, and counts Send tasks") {
  const Builder builder = single("a", goes_to({sg::Send("work", State{}), sg::Send("work", State{})}))
                              .add_node("work", goes_to({"z"}))
                              .add_node("z", logs("z"));
  const Graph graph = stored(builder, storage, {"work", "z"});
  graph.invoke({}, on_t);
  CHECK(graph.update_state("t", logged("edit")).next == Strings{"work", "work"});
  graph.resume("t");
  CHECK_ERROR(graph.update_state("t", {}), ambiguous_update, "work, work");

  const Graph plain = stored(single("a", goes_to({"z"})).add_node("z", logs("z")), storage, {"z"});
  CHECK(plain.update_state(plain.invoke().thread, {}).next == Strings{"z"});
}

STORE_TEST("difference H12: an update as a pending join target skips it") {
  const Graph graph = stored(uneven_join(), storage, {"both"});
  graph.invoke({}, on_t);
  const auto skipped = graph.update_state("t", {}, {.as_node = "both"});
  CHECK((skipped.next.empty() && skipped.unfired_joins.empty()));
}

STORE_TEST("difference H13: new input clears join arrivals and waiting deferred nodes") {
  const Builder builder =
      Builder("test")
          .add_node("a", logs("a"))
          .add_node("b", logs("b"))
          .add_node("both", logs("both"))
          .add_node("hold", logs("hold"))
          .add_node("last", logs("last"), {.defer = true})
          .add_join({"a", "b"}, "both")
          .add_edge("a", "last")
          .add_edge("a", "hold")
          .add_conditional_edges(sg::START, [](const State& state) { return state.flag ? "b" : "a"; });
  const Graph graph = stored(builder, storage, {"hold"});
  graph.invoke({}, on_t);
  CHECK(log_of(graph.invoke(sg::update(&State::flag, true), on_t)) == Strings{"a", "b"});
}

STORE_TEST("difference H14: an update of an input checkpoint keeps the input") {
  const Graph graph = stored(single("a", logs("a")), storage);
  graph.invoke(logged("input"), on_t);
  const auto edited = graph.update_state("t", logged("edit"), {.checkpoint = graph.get_state_history("t").back().id});
  CHECK(log_of(edited) == Strings{"input", "edit"});
  CHECK(edited.next == Strings{"a"});
}

STORE_TEST("difference H15: after any parallel step, an update needs as_node") {
  const Graph graph = stored(uneven_join().add_node("other", logs("other")).add_edge("late", "other"), storage);
  graph.invoke({}, on_t);
  CHECK_ERROR(graph.update_state("t", {}), ambiguous_update, "both, other");
}

STORE_TEST("difference D1, pitfall A7: a subgraph's finished work does not run again") {
  Counter runs = 0;
  const Builder inner = single("early", logs("early", &runs))
                            .add_node("ask", asks({"?"}))
                            .add_node("beside", logs("beside", &runs))
                            .add_edge("early", "ask")
                            .add_edge("early", "beside");
  const std::string request = request_of(stored(around(inner), storage).invoke());
  CHECK(log_of(stored(around(inner), storage).answer(request, "yes")) == Strings{"early", "yes", "beside"});
  CHECK(runs == 2);
}

STORE_TEST("difference D2, difference D13: a join and an edge run their target once, and an update infers it") {
  const Graph graph =
      stored(uneven_join().add_edge("late", "both").add_node("z", logs("z")).add_edge("both", "z"), storage, {"z"});
  CHECK(log_of(graph.invoke({}, on_t)) == Strings{"a", "b", "late", "both"});
  CHECK(graph.update_state("t", {}).next == Strings{"z"});
}

STORE_TEST(
    "difference D3, difference D5: a half-finished step keeps its finished tasks through a replay and an update") {
  Counter runs = 0;
  const Graph graph = stored(with_sibling(single("bad", fails(9)), "good", logs("good", &runs)), storage);
  CHECK_THROWS(graph.invoke({}, on_t));
  CHECK_THROWS(graph.replay("t", graph.get_state("t").checkpoint));
  CHECK(runs == 1);
  CHECK(log_of(graph.update_state("t", logged("by hand"), {.as_node = "bad"})) == Strings{"good", "by hand"});
}

STORE_TEST("difference D4: a replay first writes a fork, which the limit does not count") {
  const Graph graph = stored(single("a", logs("a"))
                                 .add_node("ask", asks({"?"}))
                                 .add_node("z", logs("z"))
                                 .add_edge("a", "ask")
                                 .add_edge("ask", "z"),
                             storage);
  graph.answer(request_of(graph.invoke({}, on_t)), "yes");
  const auto before_asking = graph.get_state_history("t").at(2);
  CHECK(log_of(graph.replay("t", before_asking.id)) == Strings{"a"});
  const auto fork = graph.get_state_history("t").front();
  CHECK((fork.source == sg::Source::fork && fork.parent == before_asking.id));

  Counter runs = 0;
  const Graph loop = stored(single("spin", logs("spin", &runs)).add_edge("spin", "spin"), storage);
  CHECK_THROWS(loop.invoke({}, {.thread = "loop", .recursion_limit = 2}));
  CHECK_THROWS(loop.replay("loop", loop.get_state_history("loop").at(1).id, {.recursion_limit = 2}));
  CHECK(runs == 2 + 4);
}

STORE_TEST("difference D6, difference D7: an answer without an id needs exactly one open question") {
  const Graph graph = stored(single("a", asks({"a?"})).add_node("b", asks({"b?"})).add_edge(sg::START, "b"), storage);
  const auto paused = graph.invoke({}, on_t);
  CHECK_ERROR(graph.only_question("t"), invalid_input, "2 open questions");
  graph.answer(paused.requests.at(0).id, "for a");
  CHECK(log_of(graph.resume_with("t", {{graph.only_question("t"), "for b"}})) == Strings{"for a", "for b"});
}

STORE_TEST("difference D8: a retry reuses the task's answer") {
  const auto node = [](const State&, sg::Context& context) {
    const auto answer = context.interrupt<std::string>("?");
    return context.attempt() == 1 ? throw std::runtime_error("flaky") : logged(answer);
  };
  const Graph graph = stored(single("a", node, {.retry = {.max_attempts = 2, .initial_delay = 1us}}), storage);
  CHECK(log_of(graph.answer(request_of(graph.invoke()), "once")) == Strings{"once"});
}

}  // namespace
}  // namespace testing
