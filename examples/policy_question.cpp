// A question that takes a search of the help pages, a lookup in shop.db and a sum.
//   example-policy_question run policy --messages "What would I get back for order 17, opened?"

#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

auto policy(const sg::Config& config) {
  return sg::react_agent(config.model(),
                         {.name = "policy",
                          .system = "Find the rule, look up the facts, and use the calculator for every sum.",
                          .tools = {sg::search_tool(sg::DocumentIndex("help")), sg::sql_tool("shop.db"),
                                    sg::calculator_tool(), sg::time_tool()}});
}

int main(int argc, char** argv) {
  return sg::Host().add(policy, {.summary = &sg::AgentState::answer}).main(argc, argv);
}
