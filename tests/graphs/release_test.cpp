// release-V.db was written by `write_release` at release V. Every later release must carry on the threads of the agent
// and of the sellers' graphs in it. For a new one, run this suite once with STEPGRAPH_WRITE_FIXTURE=FILE.

#include <stepgraph/agent.hpp>
#include <stepgraph/testing.hpp>

#include "shop.hpp"

namespace testing {
namespace {

struct Delay {
  std::chrono::hours wait{};
};
BOOST_DESCRIBE_STRUCT(Delay, (), (wait))

sg::CompiledGraph<sg::AgentState> delaying_agent(const Storage& storage) {
  const auto model = sg::scripted_model([](const sg::Prompt& prompt) {
    return prompt.history.size() == 1 ? sg::assistant("", {{"c", "delay", R"({"wait": "2d"})"}})
                                      : sg::assistant(prompt.history.back().text);
  });
  const sg::Tool delay = sg::tool("delay", "", [](const Delay& given) { return given; }, {.requires_approval = true});
  return sg::react_agent(model, {.tools = {delay}}).compile({.checkpointer = storage});
}

sg::CompiledGraph<shop::State> operations_on(const Shop& shop, const std::shared_ptr<sg::SqliteDatabase>& database) {
  return shop::operations(shop.config)
      .compile({.checkpointer = database, .store = database->store(FakeClock()), .clock = FakeClock()});
}

sg::Update<shop::State> morning(const Shop& shop, const std::string& stock) {
  return shop.with_files(sales_header + daily("TEA", 5, -60, -1) + daily("MUG", 5, -60, -1), "sku,available\n" + stock,
                         reviews_header + "1,2026-12-31,TEA,1,It caught fire\n");
}

/// An order of TEA is approved, one of MUG waits, a review has been seen, and an agent waits at a tool.
void write_release(const std::filesystem::path& file) {
  const Shop shop;
  const auto database = sg::sqlite(shop.folder / "live.db");
  const auto graph = operations_on(shop, database);
  graph.approve(request_of(graph.invoke(morning(shop, "TEA,1\nMUG,900\n"), {.thread = "approved"})));
  graph.invoke(morning(shop, "TEA,1\nMUG,1\n"), {.thread = "waiting"});
  delaying_agent(database).invoke(sg::say("Go"), {.thread = "agent"});
  database->backup(file);
}

void check_release(const std::filesystem::path& file) {
  const Shop shop;
  const auto database = sg::sqlite(file, {.create = false});
  const auto graph = operations_on(shop, database);
  const shop::State first = graph.get_state("approved").values;
  CHECK((first.findings.at(0).safety && first.proposal.at(0).sku == "TEA"));
  const shop::State next = graph.invoke(morning(shop, "TEA,1\nMUG,1\n")).values;
  CHECK((next.findings.empty() && next.proposal.empty() && next.on_order.size() == 2));
  CHECK(graph.reject(request_of(graph.get_state("waiting"))).status == sg::Status::rejected);

  const auto agent = delaying_agent(database);
  CHECK(agent.approve(request_of(agent.get_state("agent"))).values.answer == R"({"wait":"48h"})");
}

TEST_CASE("what the agent and the sellers' graphs stored in each release still counts") {
  const char* wanted = std::getenv("STEPGRAPH_WRITE_FIXTURE");  // NOLINT(concurrency-mt-unsafe)
  if (wanted != nullptr) write_release(wanted);
  const TempDir folder;
  write_release(folder / "current.db");
  check_release(folder / "current.db");
  check_release(folder.write("release.db", read_file(SOURCE_DIR "/tests/graphs/release-0.1.0.db")));
}

}  // namespace
}  // namespace testing
