#include "support/testing.hpp"

namespace testing {
namespace {

TEST_CASE("compile reports every problem at once") {
  const sg::Error error = error_of([] {
    (void)Builder("broken")
        .add_node("a", logs("a"))
        .add_node("a", logs("again"))
        .add_node("island", logs("island"))
        .add_node("x/y", logs("slash"))
        .add_node(
            "pay", logs("pay"),
            {.requires_approval = true, .editable = {"amount"}, .on_reject = "nowhere", .cache = sg::CachePolicy{}})
        .add_edge(sg::START, "a")
        .add_edge("a", "typo")
        .add_edge(sg::END, "a")
        .add_conditional_edges("a", [](const State&) { return "pay"; }, {"pay", "missing"})
        .compile({.interrupt_before = {"absent"}});
  });
  CHECK(error.code() == sg::Errc::invalid_graph);
  for (const char* problem :
       {"\"a\" is declared twice", "\"island\" cannot be reached", "without any of /", "names \"typo\"",
        "cannot stand there", "names \"missing\"", "names \"absent\"", "needs a checkpointer", "cannot be cached",
        "\"amount\" as editable", "names \"nowhere\""}) {
    CHECK_MESSAGE(contains(error.what(), problem), std::string(problem));
  }
  CHECK_ERROR(Builder("empty").compile(), invalid_graph, "add an edge from START");
  CHECK_ERROR(Builder("outer")
                  .add_subgraph("sub", single("a", logs("a")).add_edge("a", "b"))
                  .add_edge(sg::START, "sub")
                  .compile(),
              invalid_graph, "\"sub/b\"");
}

TEST_CASE("difference D14: a cycle with no way out is a warning, and ends at the default limit of 10000") {
  Counter runs = 0;
  const Graph graph = single("spin", [&](const State&) { ++runs; }).add_edge("spin", "spin").compile();
  REQUIRE(graph.warnings().size() == 1);
  CHECK(contains(graph.warnings()[0], "\"spin\""));
  CHECK_ERROR(graph.invoke(), recursion_limit, "10000");
  CHECK(runs == 10'000);
}

TEST_CASE("difference D11: an unreachable node is an error once the Commands' destinations are declared") {
  const auto jump = [](const State&) { return Command{.go_to = {"b"}}; };
  CHECK(log_of(single("a", jump).add_node("b", logs("b")).add_node("c", logs("c")).compile().invoke()) == Strings{"b"});
  CHECK_ERROR(single("a", jump, {.destinations = {"b"}}).add_node("b", logs("b")).add_node("c", logs("c")).compile(),
              invalid_graph, "\"c\" cannot be reached");
}

TEST_CASE("drawings show every kind of edge, and names stay text") {
  const Graph graph = single("say \"hi\" <b>", logs("a"))
                          .add_subgraph("sub", single("inner", logs("inner")))
                          .add_node("pay", logs("pay"), {.requires_approval = true, .on_reject = "sub"})
                          .add_conditional_edges("say \"hi\" <b>", [](const State&) { return "pay"; }, {"pay", sg::END})
                          .compile({.checkpointer = sg::memory_checkpointer()});
  CHECK(graph.draw() == R"x(flowchart TD
  n0(["START"])
  n1{{"pay (needs approval)"}}
  n2["say #34;hi#34; #60;b#62;"]
  subgraph n3_group ["sub"]
    n3_0(["START"])
    n3_1["inner"]
    n3_end(["END"])
    n3_0 --> n3_1
    n3_1 --> n3_end
  end
  nend(["END"])
  n0 --> n2
  n1 --> nend
  n1 -. rejected .-> n3_0
  n2 -.-> n1
  n2 -.-> nend
  n3_end --> nend
)x");
  CHECK(contains(graph.draw(sg::DrawFormat::dot), R"(n2 [label="say \"hi\" <b>", shape=box];)"));
  CHECK(contains(graph.draw(sg::DrawFormat::dot), "n2 -> n1 [style=dashed];"));
}

TEST_CASE("options that would do nothing, and migrations that lead nowhere, do not compile") {
  CHECK_ERROR(single("pay", logs("paid"), {.editable = {"n"}}).compile(), invalid_graph, "set requires_approval");
  CHECK_ERROR(single("a", logs("a"), {.retry = {.retry_on = [](const std::exception&) { return true; }}}).compile(),
              invalid_graph, "max_attempts");
  const auto migrated = [](sg::Migration migration) {
    return Builder("test", 2)
        .add_node("a", logs("a"))
        .add_edge(sg::START, "a")
        .add_migration(1, std::move(migration))
        .compile();
  };
  CHECK_ERROR(migrated({.nodes = {{"old", "b"}}}), invalid_graph, "\"b\", which is not a node");
  CHECK_ERROR(migrated({.fields = {{"old", "payee.name"}}}), invalid_graph, "not a field");
}

}  // namespace
}  // namespace testing
