#pragma once

#include <stepgraph/agent.hpp>

namespace stepgraph {

struct CrewMember {
  std::string role{};  ///< Also the name of its node.
  std::string goal{};
  std::vector<Tool> tools{};
  SharedModel model{};  ///< By default the crew's.
};

struct CrewTask {
  std::string description{};
  std::string expected_output{};
  std::string role{};  ///< Who does it. Under a manager this is only a suggestion.
};

struct CrewOptions {
  std::string name = "crew";
  std::vector<CrewMember> members{};
  std::vector<CrewTask> tasks{};
  /// A manager delegates, several tasks at a time, and combines the results. Without one the tasks run in sequence.
  bool managed = false;
  int max_rounds = 8;  ///< Of delegation.
};

struct Contribution {
  std::string role{};
  std::string task{};
  std::string text{};
  bool is_complete = true;
};
BOOST_DESCRIBE_STRUCT(Contribution, (), (role, task, text, is_complete))

struct CrewState {
  std::string brief;
  Append<Contribution> contributions;
  int rounds = 0;
  std::string answer;        ///< The last task's output, or the manager's.
  bool is_complete = false;  ///< False if a member or the manager ran out of turns.
};
BOOST_DESCRIBE_STRUCT(CrewState, (), (brief, contributions, rounds, answer, is_complete))

/// Each member is an agent with a history of its own, and sees the brief and the work so far.
[[nodiscard]] StateGraph<CrewState> crew(const SharedModel& model, const CrewOptions& options);

}  // namespace stepgraph
