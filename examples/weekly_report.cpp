// A crew of an analyst, a writer and a reviewer: in sequence, or under a manager.
//   example-weekly_report run weekly --brief "The week to 30 December 2026"   # or: run weekly-managed

#include <stepgraph/crew.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/tools.hpp>
namespace sg = stepgraph;

auto weekly(bool managed) {
  return [managed](const sg::Config& config) {
    return sg::crew(config.model(),
                    {.name = managed ? "weekly-managed" : "weekly",
                     .members = {{"analyst", "Get the figures from the database", {sg::sql_tool("shop.db")}},
                                 {"writer", "Explain them plainly to the owner"},
                                 {"reviewer", "Let no figure through that the analyst did not give"}},
                     .tasks = {{"Add up the week's orders.", "Revenue and the number of orders", "analyst"},
                               {"Write the weekly report.", "At most 150 words", "writer"},
                               {"Check the report.", "The final report, corrected", "reviewer"}},
                     .managed = managed});
  };
}

int main(int argc, char** argv) {
  const sg::HostOptions<sg::CrewState> options{.summary = &sg::CrewState::answer};
  return sg::Host().add(weekly(false), options).add(weekly(true), options).main(argc, argv);
}
