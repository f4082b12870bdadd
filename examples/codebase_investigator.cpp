// An agent that reads the code in the current folder, and summarises its own history when that grows long.
//   example-codebase_investigator run investigate --messages "Where are approvals checked?" --db /tmp/notes.db

#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

auto investigate(const sg::Config& config) {
  return sg::react_agent(
      config.model("strong"),
      {.name = "investigate",
       .system = "Answer questions about this codebase. Search before you read, and cite each claim as FILE:LINE.",
       .tools = sg::file_tools("."),
       .max_turns = 60,
       .summarizer = config.model("cheap")});
}

int main(int argc, char** argv) {
  return sg::Host().add(investigate, {.summary = &sg::AgentState::answer}).main(argc, argv);
}
