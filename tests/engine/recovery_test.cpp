#include "support/faulty_checkpointer.hpp"

namespace testing {
namespace {

/// What a bank saw, and how it behaves next.
struct Bank {
  Strings keys;
  std::function<void()> during = [] {};

  int transfer(std::string_view key) {
    keys.emplace_back(key);
    std::exchange(during, [] {})();
    return static_cast<int>(keys.size());
  }
};

auto pays(Bank& bank, sg::EffectOptions options = {}) {
  return [&bank, options](const State&, sg::Context& context) {
    return sg::update(&State::n,
                      context.once("transfer", [&](std::string_view key) { return bank.transfer(key); }, options));
  };
}

/// Runs thread "t" in a process that dies inside the bank's call.
void crash_in_transfer(const Builder& builder, const Storage& storage, Bank& bank) {
  const auto dying = std::make_shared<FaultyCheckpointer>(storage);
  bank.during = [&] { dying->die(); };
  const Graph graph = builder.compile({.checkpointer = dying});
  CHECK_ERROR(graph.approve(request_of(graph.invoke({}, on_t))), storage, "scripted");
}

STORE_TEST("pitfall B1, pitfall B2, pitfall B5: a run that dies at any commit recovers to the same state") {
  std::mutex mutex;
  Strings ran;
  const auto node = [&](const std::string& name) {
    return [&, name](const State& state) {
      const std::lock_guard lock(mutex);
      return logged(ran.emplace_back(sg::concat(name, state.n))).set(&State::total, 1);
    };
  };
  const Builder builder =
      single("a", node("a"))
          .add_subgraph("sub", single("x", node("x")).add_node("y", node("y")).add_edge("x", "y"))
          .add_node("b", node("b"))
          .add_node("lap", [](const State& state) { return sg::update(&State::n, state.n + 1); })
          .add_edge("a", "sub")
          .add_edge("a", "b")
          .add_join({"sub", "b"}, "lap")
          .add_conditional_edges("lap", [](const State& state) { return state.n < 2 ? "a" : sg::END; });
  const Graph healthy = builder.compile({.checkpointer = storage});
  const State expected = healthy.invoke().values;

  int crashes = 0;
  for (const bool lands : {false, true}) {
    for (int fatal = lands ? 1 : 2;; ++fatal) {
      CAPTURE(fatal);
      const auto dying = std::make_shared<FaultyCheckpointer>(storage, fatal, lands);
      const std::string thread = sg::concat(fatal, lands ? " landed" : " lost");
      try {
        builder.compile({.checkpointer = dying}).invoke({}, {.thread = thread});
        break;
      } catch (const sg::Error& error) {
        REQUIRE(error.code() == sg::Errc::storage);
      }
      ++crashes;
      const auto left = healthy.get_state(thread);
      CHECK(left.status == (left.values == expected && left.next.empty() ? sg::Status::done : sg::Status::running));
      CHECK(sg::abandoned_threads(*storage).size() == (left.status == sg::Status::running ? 1 : 0));
      const std::string stored = dump(storage, thread);
      ran.clear();
      CHECK(healthy.recover(thread).values == expected);
      for (const std::string& entry : ran) CHECK(!contains(stored, sg::quote(entry)));
    }
  }
  CHECK(crashes > 20);
}

STORE_TEST("pitfall B3: an effect's key is the same on each attempt and new on each visit") {
  Bank bank;
  const Builder loop =
      single("pay", pays(bank, {.safe_to_repeat = true}), {.retry = {.max_attempts = 2, .initial_delay = 1us}})
          .add_conditional_edges("pay", [](const State& state) { return state.n < 3 ? "pay" : sg::END; });
  const Builder nested = Builder("test").add_subgraph("sub", loop).add_edge(sg::START, "sub");
  for (const Graph& graph : {loop.compile(), nested.compile(), loop.compile({.checkpointer = storage}),
                             nested.compile({.checkpointer = storage})}) {
    bank = {{}, [] { throw std::runtime_error("timed out"); }};
    graph.invoke();
    REQUIRE(bank.keys.size() == 3);
    CHECK((bank.keys[0] == bank.keys[1] && bank.keys[1] != bank.keys[2]));
  }
}

STORE_TEST("pitfall B4: the input is stored before the first node runs") {
  const auto look = [&](const State&) {
    return sg::update(&State::flag, sg::read_thread(*storage, "t").values.at("n") == 7);
  };
  CHECK(single("a", look).compile({.checkpointer = storage}).invoke(sg::update(&State::n, 7), on_t).values.flag);
}

STORE_TEST("pitfall B6: a running thread is busy, and others carry on") {
  std::optional<Graph> graph;
  graph = single("a", [&](const State&, sg::Context& context) {
            if (context.thread() != "t") return;
            CHECK_ERROR(graph->invoke({}, on_t), busy, "\"t\"");
            CHECK_ERROR(graph->update_state("t", {}), busy, "\"t\"");
            CHECK_ERROR(sg::delete_thread(*storage, "t"), busy, "running");
            CHECK(sg::abandoned_threads(*storage).empty());
            CHECK(graph->invoke().status == sg::Status::done);
          }).compile({.checkpointer = storage});
  CHECK(graph->invoke({}, on_t).status == sg::Status::done);
}

STORE_TEST("pitfall B7: a runner that another writer has overtaken cannot commit") {
  const auto overtaken = [&](const State&) {
    const sg::CheckpointId head = storage->load("t").value().lineage.back().id;
    storage->commit({.thread = "t",
                     .expected_head = head,
                     .records = {{head + 1, head, 1, sg::Source::loop, 1, {}, R"([["set","n",5]])", "{}"}}});
    return sg::update(&State::n, 6);
  };
  const Graph graph = single("a", overtaken).compile({.checkpointer = storage});
  CHECK_ERROR(graph.invoke({}, on_t), stale, "another writer");
  CHECK(graph.get_state("t").values.n == 5);
}

STORE_TEST("a recorded effect is not repeated by a resume, nor after an edit") {
  Bank bank;
  Counter tries = 0;
  const auto node = [&](const State& state, sg::Context& context) {
    Update paid = pays(bank)(state, context);
    return ++tries < 3 ? throw std::runtime_error("after paying") : paid;
  };
  const Graph graph = Builder("test")
                          .add_subgraph("sub", single("pay", node))
                          .add_edge(sg::START, "sub")
                          .compile({.checkpointer = storage});
  CHECK_THROWS(graph.invoke({}, on_t));
  CHECK_THROWS(graph.resume("t"));
  graph.update_state("t", logged("edit"));
  CHECK(graph.resume("t").values.n == 1);
  CHECK(graph.invoke({}, on_t).values.n == 2);
}

STORE_TEST("a Send keeps its effects when an edit sends it again in another place") {
  Bank bank;
  bool broken = true;
  const auto node = [&](const int& invoice, sg::Context& context) {
    context.once("transfer", [&] { bank.transfer(std::to_string(invoice)); });
    if (broken) throw std::runtime_error("after paying");
  };
  const auto sends = [](const State& state) {
    return std::vector{sg::Send("pay", state.n), sg::Send("pay", state.n + 1)};
  };
  const Graph graph =
      Builder("test").add_node("pay", node).add_conditional_edges(sg::START, sends).compile({.checkpointer = storage});
  CHECK_THROWS(graph.invoke({}, {.thread = "t", .max_concurrency = 1}));
  broken = false;
  graph.update_state("t", sg::update(&State::n, 1));
  graph.resume("t");
  CHECK(bank.keys == Strings{"0", "1", "2"});
}

STORE_TEST("a crash inside an effect leaves it in doubt until a person settles it") {
  Bank bank;
  const Builder builder = single("pay", pays(bank), {.requires_approval = true});
  crash_in_transfer(builder, storage, bank);
  const Graph graph = builder.compile({.checkpointer = storage});
  CHECK_ERROR(graph.update_state("t", {}), in_doubt, "\"pay\"");
  CHECK_ERROR(graph.invoke({}, on_t), in_doubt, "\"pay\"");
  CHECK_ERROR(graph.replay("t", 1), in_doubt, "\"pay\"");

  const auto paused = graph.recover("t");
  const std::string id = request_of(paused);
  CHECK(paused.requests[0].kind == sg::RequestKind::in_doubt);
  CHECK(paused.requests[0].question.at("key").as_string() == bank.keys.at(0));
  CHECK(request_of(graph.resume("t")) == id);
  CHECK_ERROR(graph.approve(id), invalid_input, "not_done");
  CHECK_ERROR(graph.reject(id), invalid_input, "not_done");
  CHECK_ERROR(graph.settle_done(id), invalid_input, "/result must be a whole number");
  CHECK(graph.settle_done(id, 42).values.n == 42);
  CHECK(bank.keys.size() == 1);
}

STORE_TEST("an effect that throws is in doubt, unless it says that it did not happen") {
  Bank bank{{}, [] { throw std::runtime_error("connection reset"); }};
  const Builder builder = single("pay", pays(bank), {.retry = {.max_attempts = 3, .initial_delay = 1us}});
  const Graph graph = builder.compile({.checkpointer = storage});
  const auto paused = graph.invoke();
  CHECK(paused.requests.at(0).question.at("cause") == "connection reset");
  CHECK(bank.keys.size() == 1);
  bank.during = [] { throw sg::NotDone("refused"); };
  CHECK(graph.settle_not_done(request_of(paused)).values.n == 3);
  CHECK(bank.keys == Strings(3, bank.keys[0]));

  bank = {{}, [] { throw std::runtime_error("connection reset"); }};
  CHECK_ERROR(builder.compile().invoke(), in_doubt, "connection reset");
  CHECK(bank.keys.size() == 1);
}

STORE_TEST("an effect that is safe to repeat runs again after a crash, under the same approval") {
  Bank bank;
  const Builder builder =
      single("pay", pays(bank, {.safe_to_repeat = true}), {.requires_approval = true, .safe_to_repeat = true});
  crash_in_transfer(builder, storage, bank);
  CHECK(builder.compile({.checkpointer = storage}).recover("t").status == sg::Status::done);
  CHECK(bank.keys == Strings(2, bank.keys[0]));
}

STORE_TEST("an approved node that started and did not commit is in doubt") {
  Bank bank;
  const Builder builder = single("pay", [&](const State&) { bank.transfer("bare"); }, {.requires_approval = true})
                              .add_node("next", logs("next"))
                              .add_edge("pay", "next");
  crash_in_transfer(builder, storage, bank);
  const Graph graph = builder.compile({.checkpointer = storage});
  bank.during = [] { throw std::runtime_error("timed out"); };
  CHECK_ERROR(graph.settle_not_done(request_of(graph.recover("t"))), node_failed, "timed out");
  CHECK(log_of(graph.settle_done(request_of(graph.get_state("t")))) == Strings{"next"});
  CHECK(bank.keys.size() == 2);

  bank.during = [] { throw sg::NotDone("refused"); };
  CHECK_ERROR(graph.approve(request_of(graph.invoke({}, on_t))), node_failed, "refused");
  CHECK(graph.recover("t").status == sg::Status::done);
}

TEST_CASE("two effects with one name fail the task rather than skip the second") {
  const auto node = [](const State&, sg::Context& context) {
    for (int i = 0; i < 2; ++i) context.once("mail", [] {});
  };
  CHECK_ERROR(single("a", node).compile().invoke(), invalid_graph, "once(\"mail\") twice");
}

}  // namespace
}  // namespace testing
