#include "support/testing.hpp"

namespace testing {
namespace {

/// Pauses for approval if `flag` is set, and then counts to 5.
Graph counting(const Storage& storage, const FakeClock& clock) {
  const auto pay = [](const State&, sg::Context& context) { context.once("transfer", [] {}); };
  return Builder("test")
      .add_node("pay", pay, {.requires_approval = true})
      .add_node("count", [](const State& state) { return logged("counted").set(&State::n, state.n + 1); })
      .add_conditional_edges(sg::START, [](const State& state) { return state.flag ? "pay" : "count"; })
      .add_edge("pay", "count")
      .add_conditional_edges("count", [](const State& state) { return state.n < 5 ? "count" : sg::END; })
      .compile({.checkpointer = storage, .clock = clock});
}

Strings names(const std::vector<sg::ThreadInfo>& threads) {
  Strings found;
  for (const sg::ThreadInfo& info : threads) found.push_back(info.thread);
  return found;
}

STORE_TEST("pitfall E2: threads are listed, deleted and pruned, and a paused one is left alone") {
  const FakeClock clock;
  const Graph graph = counting(storage, clock);
  for (const std::string thread : {"paused", "a", "b", "c", "d"}) {
    graph.invoke(sg::update(&State::flag, thread == "paused"), {.thread = thread});
    clock.advance(24h);
  }
  CHECK(names(storage->threads({.status = sg::Status::done, .limit = 2, .offset = 1})) == Strings{"c", "b"});
  CHECK(names(storage->threads({.updated_before = clock() - 72h})) == Strings{"a", "paused"});
  CHECK(storage->threads({.graph = "other"}).empty());

  CHECK(sg::prune(*storage, {.stopped_before = clock() - 72h}).deleted == 1);
  {
    const auto in_use = storage->try_claim("b");
    CHECK(sg::prune(*storage, {.keep_threads = 1}).deleted == 1);
  }
  CHECK(names(storage->threads({})) == Strings{"d", "b", "paused"});
  sg::delete_thread(*storage, "paused");
  CHECK(dump(storage, "paused") == "[][]");
  CHECK(storage->requests({}).empty());
  CHECK_ERROR(sg::delete_thread(*storage, "paused"), not_found, "\"paused\"");
}

STORE_TEST("trimming a thread keeps its state, its forks, its effects and what was approved") {
  const Graph graph = counting(storage, {});
  const std::string request = request_of(graph.invoke(sg::update(&State::flag, true), on_t));
  graph.approve(request);
  graph.replay("t", graph.get_state_history("t").at(4).id);
  const auto before = graph.get_state_history("t", {.limit = 7});
  std::vector<State> values;
  for (const auto& entry : before) values.push_back(entry.values());

  CHECK(sg::prune(*storage, {.keep_checkpoints = 7}).trimmed == 1);
  const auto after = graph.get_state_history("t");
  REQUIRE(after.size() == 7);
  for (std::size_t index = 0; index < after.size(); ++index) CHECK(after[index].values() == values[index]);
  CHECK(contains(dump(storage), "transfer"));
  CHECK(sg::read_shown(*storage, sg::find_request(*storage, request)).at("flag") == true);
  CHECK(graph.invoke(sg::update(&State::flag, false), on_t).values.n == 6);
}

STORE_TEST("pitfall G1: names full of SQL are only names") {
  const std::string name = "x'; DROP TABLE threads; -- \"%_";
  const Graph graph = counting(storage, {});
  graph.invoke({}, on_t);
  graph.approve(request_of(graph.invoke(sg::update(&State::flag, true), {.thread = name})), {.by = name});
  CHECK(names(storage->threads({.thread = name})) == Strings{name});
  CHECK(storage->threads({.graph = "' OR '1'='1"}).empty());
  CHECK(storage->requests({.id = "' OR '1'='1"}).empty());
  CHECK(storage->requests({.thread = name}).at(0).by == name);
  CHECK_ERROR(graph.invoke({}, {.thread = std::string("a\0b", 3)}), invalid_input, "printable");
}

void check_store(sg::Store& store, const FakeClock& clock) {
  const auto keys = [&](const sg::Namespace& prefix, const sg::StoreQuery& search) {
    Strings found;
    for (const sg::StoreItem& item : store.search(prefix, search)) found.push_back(item.key);
    return found;
  };
  store.put({"users", "u1"}, "tea", sg::JsonObject{{"score", 5}, {"about", {{"kind", "drink"}}}});
  store.put({"users", "u1", "old"}, "cake", sg::JsonObject{{"score", 2.5}, {"it's", true}});
  store.put({"users", "u10"}, "熱", sg::JsonObject{{"score", 9}}, 1h);
  CHECK(keys({"users", "u1"}, {}) == Strings{"tea", "cake"});
  CHECK(keys({}, {.limit = 1, .offset = 2}) == Strings{"熱"});
  CHECK(keys({"users"}, {.filter = {{"score", {{"$gt", 2}, {"$lte", 5.0}}}}}) == Strings{"tea", "cake"});
  CHECK(keys({}, {.filter = {{"about", {{"kind", "drink"}}}}}) == Strings{"tea"});
  CHECK(keys({}, {.filter = {{"it's", true}}}) == Strings{"cake"});
  CHECK(store.namespaces({"users"}, 2) == std::vector<sg::Namespace>{{"users", "u1"}, {"users", "u10"}});
  CHECK_ERROR(keys({"none"}, {.filter = {{"score", {{"$near", 2}}}}}), invalid_input, "\"$near\"");
  CHECK_ERROR(store.put({"users", ""}, "k", 1), invalid_input, "label");

  clock.advance(1h);
  CHECK(!store.get({"users", "u10"}, "熱"));
  store.put({"users", "u1"}, "tea", 0.1);
  const sg::StoreItem item = store.get({"users", "u1"}, "tea").value();
  CHECK((item.value == 0.1 && item.updated_at - item.created_at == 1h && item.space == sg::Namespace{"users", "u1"}));
  store.erase({"users", "u1"}, "tea");
  CHECK(keys({}, {}) == Strings{"cake"});
}

TEST_CASE("the long-term store gets, puts, searches and expires") {
  const FakeClock clock;
  const TestDatabase database;
  SUBCASE("memory") { check_store(*sg::memory_store(clock), clock); }
  SUBCASE("database") { check_store(*database.open()->store(clock), clock); }
}

TEST_CASE("nodes share the store across threads") {
  const auto remember = [](const State&, sg::Context& context) {
    const bool known = context.store().get({"seen"}, "user").has_value();
    context.store().put({"seen"}, "user", true);
    return sg::update(&State::flag, known);
  };
  const Graph graph = single("a", remember).compile({.store = sg::memory_store()});
  CHECK(!graph.invoke().values.flag);
  CHECK(graph.invoke().values.flag);
  CHECK_ERROR(single("a", remember).compile().invoke(), node_failed, "no store");
}

}  // namespace
}  // namespace testing
