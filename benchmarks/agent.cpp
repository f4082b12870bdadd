#include <stepgraph/agent.hpp>
#include <stepgraph/testing.hpp>

#include "workload.hpp"

namespace bench {
namespace {

struct Lookup {
  int n = 0;
};
BOOST_DESCRIBE_STRUCT(Lookup, (), (n))

/// A scripted model that calls one tool a turn, for a 200-byte result, and answers in its last turn.
Run agent(int turns, std::shared_ptr<sg::Checkpointer> checkpointer) {
  const auto model = sg::scripted_model([turns](const sg::Prompt& prompt) {
    const auto turn = std::ssize(prompt.history) / 2 + 1;
    return turn == turns ? sg::assistant("done")
                         : sg::assistant("", {{sg::concat("call", turn), "lookup", sg::concat("{\"n\":", turn, '}')}});
  });
  const sg::Tool lookup =
      sg::tool("lookup", "Looks a number up", [](const Lookup& /*wanted*/) { return std::string(200, 'x'); });
  return [graph = sg::react_agent(model, {.tools = {lookup}, .max_turns = turns})
                      .compile({.checkpointer = std::move(checkpointer)}),
          turns] {
    const auto result = graph.invoke(sg::say("Go"));
    check(result.values.answer == "done" && std::cmp_equal(result.values.messages.size(), 2 * turns));
    // Memory would otherwise fill with finished threads.
    if (graph.checkpointer() && !dynamic_cast<sg::SqliteDatabase*>(graph.checkpointer().get()))
      sg::delete_thread(*graph.checkpointer(), result.thread);
  };
}

}  // namespace

std::vector<Workload> agent_workloads() {
  using Path = std::filesystem::path;
  return {{"agent100", [](const Path&) { return agent(100, nullptr); }},
          {"agent100_saved", [](const Path&) { return agent(100, sg::memory_checkpointer()); }},
          {"agent100_full", [](const Path& file) { return agent(100, sg::sqlite(file)); }, true},
          {"agent1000_full", [](const Path& file) { return agent(1000, sg::sqlite(file)); }, true}};
}

}  // namespace bench
