// format-N.db was written by `write_fixture` when format N was current. Every later release must open each of them.
// For a new format, run this suite once with STEPGRAPH_WRITE_FIXTURE=FILE, and never change the older files.

#include "support/testing.hpp"

namespace testing {
namespace {

struct Order {
  int laps = 0;
  double price = 0;
  sg::Append<std::string> log;
  sg::Merge<std::string, int> stock;
};
BOOST_DESCRIBE_STRUCT(Order, (), (laps, price, log, stock))

sg::CompiledGraph<Order> orders(const Storage& storage, bool bank_answers) {
  const auto logs = [](const char* entry) {
    return [entry](const Order&) { return sg::update(&Order::log, {entry}); };
  };
  const auto lap = [](const Order& order) {
    return sg::update(&Order::laps, order.laps + 1).set(&Order::stock, {{"tea", order.laps}, {"cake", std::nullopt}});
  };
  const auto ask = [](const Order&, sg::Context& context) {
    return sg::update(&Order::log, {context.interrupt<std::string>("Gift wrap?")});
  };
  const auto pay = [=](const int& cents, sg::Context& context) {
    const int paid = context.once(
        "transfer", [&] { return bank_answers || cents == 1 ? cents : throw std::runtime_error("no reply"); });
    return sg::update(&Order::log, {sg::concat("paid ", paid)});
  };
  const auto pack = sg::StateGraph<Order>("pack")
                        .add_node("box", logs("boxed 熱"))
                        .add_node("ask", ask)
                        .add_edge(sg::START, "box")
                        .add_edge("box", "ask");
  return sg::StateGraph<Order>("orders")
      .add_node("lap", lap)
      .add_subgraph("pack", pack)
      .add_node("label", logs("labelled"))
      .add_node("pay", pay, {.requires_approval = true})
      .add_node("close", logs("closed"), {.defer = true})
      .add_node("bill",
                [](const Order&) { return sg::Command<Order>{.go_to = {sg::Send("pay", 1), sg::Send("pay", 2)}}; })
      .add_edge(sg::START, "lap")
      .add_edge("label", "close")
      .add_join({"pack", "label"}, "bill")
      .add_conditional_edges(
          "lap", [](const Order& order) { return order.laps < 60 ? sg::Targets{"lap"} : sg::Targets{"pack", "label"}; })
      .compile({.checkpointer = storage});
}

/// Approves, answers and settles whatever the thread asks, at most `decisions` times.
sg::Result<Order> push(const sg::CompiledGraph<Order>& graph, const std::string& thread, int decisions) {
  auto state = graph.get_state(thread);
  for (; decisions > 0 && !state.requests.empty(); --decisions) {
    const sg::Request request = state.requests.front();
    state = request.kind == sg::RequestKind::approval
                ? graph.approve(request.id, {.by = "finance", .comment = "checked"})
            : request.kind == sg::RequestKind::question ? graph.answer(request.id, "wrapped")
                                                        : graph.settle_done(request.id, 2);
  }
  return state;
}

/// Thread "after N" has had N decisions: from waiting inside a subgraph, through an effect in doubt, to done.
void write_fixture(const std::filesystem::path& file) {
  const TempDir folder;
  const auto storage = sg::sqlite(folder / "live.db");
  const auto graph = orders(storage, false);
  for (int decisions = 0; decisions <= 4; ++decisions) {
    const std::string thread = sg::concat("after ", decisions);
    graph.invoke(sg::update(&Order::price, 19.99).set(&Order::stock, {{"cake", 1}}), {.thread = thread});
    push(graph, thread, decisions);
  }
  storage->store()->put({"users", "u1"}, "likes", "tea");
  storage->backup(file);
}

void check_fixture(const std::filesystem::path& file) {
  const auto storage = sg::sqlite(file, {.create = false});
  const auto graph = orders(storage, true);
  CHECK(graph.get_state("after 3").requests.at(0).kind == sg::RequestKind::in_doubt);
  CHECK(storage->requests({.thread = "after 4"}).at(1).comment == "checked");
  CHECK(storage->store()->get({"users", "u1"}, "likes").value().value == "tea");
  for (int decisions = 0; decisions <= 4; ++decisions) {
    const std::string thread = sg::concat("after ", decisions);
    const auto state = push(graph, thread, 4 - decisions);
    CHECK(state.status == sg::Status::done);
    CHECK(
        sg::to_json_text(state.values) ==
        R"({"laps":60,"price":19.99,"log":["labelled","boxed 熱","wrapped","paid 1","paid 2","closed"],"stock":{"tea":59}})");
    CHECK(graph.get_state_history(thread).at(30).values().laps == 34);
    CHECK(sg::read_trace(*storage, thread).front().node == "lap");
  }
}

TEST_CASE("a database of each stored format opens whole, and its threads run on") {
  const char* wanted = std::getenv("STEPGRAPH_WRITE_FIXTURE");  // NOLINT(concurrency-mt-unsafe)
  if (wanted != nullptr) write_fixture(wanted);
  const TempDir folder;
  write_fixture(folder / "current.db");
  check_fixture(folder / "current.db");
  check_fixture(folder.write("format-1.db", read_file(SOURCE_DIR "/tests/checkpoint/format-1.db")));
}

}  // namespace
}  // namespace testing
