// An agent that works in the folder `help`. Each write waits for approval.
//   example-file_agent run files --messages "Write index.md, with a line on each page"

#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

auto files(const sg::Config& config) {
  return sg::react_agent(config.model(), {.name = "files",
                                          .system = "You keep a folder of documents in order.",
                                          .tools = sg::file_tools("help", sg::FileAccess::write_with_approval)});
}

int main(int argc, char** argv) { return sg::Host().add(files, {.summary = &sg::AgentState::answer}).main(argc, argv); }
