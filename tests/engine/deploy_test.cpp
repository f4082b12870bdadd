#include "support/testing.hpp"

namespace testing {
namespace {

struct Before {
  int amount = 0;
  std::string memo;
};
BOOST_DESCRIBE_STRUCT(Before, (), (amount, memo))

struct Wider {
  int amount = 0;
  std::string memo;
  sg::Append<std::string> notes{"default"};
};
BOOST_DESCRIBE_STRUCT(Wider, (), (amount, memo, notes))

struct Renamed {
  int cents = 0;
};
BOOST_DESCRIBE_STRUCT(Renamed, (), (cents))

struct Retyped {
  std::string amount;
  std::string memo;
};
BOOST_DESCRIBE_STRUCT(Retyped, (), (amount, memo))

template <class S>
sg::StateGraph<S> refund(
    int version = 1, const std::string& gate = "pay",
    const std::function<sg::Update<S>(const S&)>& pay = [](const S&) { return sg::Update<S>{}; }) {
  return sg::StateGraph<S>("refund", version)
      .add_node("assess", [](const S&) {})
      .add_node(gate, pay, {.requires_approval = true})
      .add_edge(sg::START, "assess")
      .add_edge("assess", gate);
}

/// Thread "t", paused by version 1.
struct Paused {
  explicit Paused(const Storage& on) : storage(on) {}

  template <class S>
  void check_refuses(const sg::StateGraph<S>& deployed, const std::string& words) const {
    const auto graph = deployed.compile({.checkpointer = storage});
    CHECK_ERROR(graph.approve(request), graph_mismatch, words);
    CHECK_ERROR(graph.resume("t"), graph_mismatch, words);
    CHECK(dump(storage) == stored);
  }

  Storage storage;
  std::string request =
      request_of(refund<Before>().compile({.checkpointer = storage}).invoke(sg::update(&Before::amount, 9), on_t));
  std::string stored = dump(storage);
};

STORE_TEST("pitfall C1: a renamed node is refused by name, until the rename is declared") {
  const Paused paused(storage);
  paused.check_refuses(refund<Before>(1, "transfer"), "node \"pay\"");
  paused.check_refuses(refund<Before>(2, "transfer").add_migration(1), "node \"pay\"");
  const auto graph = refund<Before>(2, "transfer", [](const Before&) { return sg::update(&Before::memo, "paid"); })
                         .add_migration(1, {.nodes = {{"pay", "transfer"}}})
                         .compile({.checkpointer = storage});
  CHECK(graph.resume("t").requests.at(0).node == "transfer");
  CHECK(graph.approve(paused.request).values.memo == "paid");
  CHECK(sg::find_thread(*storage, "t").graph_version == 2);
}

STORE_TEST("pitfall C2, pitfall C3: removed, renamed and retyped fields need migrations, which run in order") {
  const Paused paused(storage);
  paused.check_refuses(refund<Renamed>(), "unknown field \"amount\"");
  paused.check_refuses(refund<Retyped>(), "/amount must be a string");
  paused.check_refuses(refund<Renamed>(3).add_migration(1), "add_migration(2)");
  const auto graph =
      refund<Renamed>(3)
          .add_migration(2, {.state = [](sg::JsonObject& state) { state["cents"] = state["cents"].as_int64() * 100; }})
          .add_migration(1, {.fields = {{"amount", "cents"}, {"memo", ""}}})
          .compile({.checkpointer = storage});
  CHECK(graph.approve(paused.request).values.cents == 900);
  CHECK(graph.get_state("t").values.cents == 900);
  CHECK(graph.get_state_history("t").at(1).values().cents == 900);
  CHECK_ERROR(refund<Before>().compile({.checkpointer = storage}).resume("t"), graph_mismatch, "use the newer program");
}

STORE_TEST("pitfall C3: a new field takes its default") {
  const Paused paused(storage);
  const auto graph = refund<Wider>(1, "pay", [](const Wider&) {
                       return sg::update(&Wider::notes, {"paid"});
                     }).compile({.checkpointer = storage});
  graph.approve(paused.request);
  CHECK(Strings(graph.get_state("t").values.notes) == Strings{"default", "paid"});
}

STORE_TEST("pitfall C4: another graph, or another route to the pending node, is refused") {
  const Paused paused(storage);
  const auto reshaped = [](const std::string& name) {
    const auto idle = [](const Before&) {};
    return sg::StateGraph<Before>(name)
        .add_node("assess", idle)
        .add_node("fraud_check", idle)
        .add_node("pay", idle, {.requires_approval = true})
        .add_edge(sg::START, "assess")
        .add_edge("assess", "fraud_check")
        .add_edge("fraud_check", "pay");
  };
  paused.check_refuses(reshaped("payout"), "belongs to the graph \"refund\"");
  paused.check_refuses(reshaped("refund"), R"(between "assess" and "pay")");
}

STORE_TEST("a rename inside a subgraph keeps its progress, request and effects") {
  Counter effects = 0;
  const auto build = [&](int version, const std::string& name) {
    const auto node = [&](const State&, sg::Context& context) {
      context.once("mail", [&] { ++effects; });
      return logged(context.interrupt<std::string>("sure?"));
    };
    return Builder("test", version)
        .add_subgraph("sub", single("first", logs("first")).add_node(name, node).add_edge("first", name))
        .add_edge(sg::START, "sub");
  };
  const std::string request = request_of(build(1, "ask").compile({.checkpointer = storage}).invoke());
  CHECK_ERROR(build(1, "confirm").compile({.checkpointer = storage}).answer(request, "yes"), graph_mismatch,
              "\"sub/ask\"");
  const Graph migrated =
      build(2, "confirm").add_migration(1, {.nodes = {{"sub/ask", "confirm"}}}).compile({.checkpointer = storage});
  CHECK(log_of(migrated.answer(request, "yes")) == Strings{"first", "yes"});
  CHECK(effects == 1);
}

}  // namespace
}  // namespace testing
