#pragma once

#include <stepgraph/state_graph.hpp>
#include <stepgraph/tool.hpp>

namespace stepgraph {

struct PlanStep {
  std::string id{};
  std::string tool{};
  /// A JSON object. In its strings, "${id}" is an earlier step's result, and "${id/json/pointer}" a part of it.
  std::string arguments{};
  std::vector<std::string> after{};  ///< Steps that must come first although their results are not used.
};
BOOST_DESCRIBE_STRUCT(PlanStep, (), (id, tool, arguments, after))

struct PlanStepResult {
  std::string tool{};
  std::string text{};
  bool is_error = false;
};
BOOST_DESCRIBE_STRUCT(PlanStepResult, (), (tool, text, is_error))

struct PlannerState {
  std::string task;
  std::vector<PlanStep> plan;
  Merge<std::string, PlanStepResult> results;  ///< By step, over all plans.
  int plans = 0;
  std::string problem;  ///< Why the last plan was given up. If that remains at the end, there is no answer.
  std::string answer;
};
BOOST_DESCRIBE_STRUCT(PlannerState, (), (task, plan, results, plans, problem, answer))

struct PlannerOptions {
  std::string name = "planner";
  std::string system{};
  std::vector<Tool> tools{};
  int max_plans = 3;
  std::size_t max_steps = 50;  ///< In one plan.
};

/// The model plans its tool calls, and the plan is checked before any runs. Steps that do not depend on each other
/// overlap. After a failure it plans what is left. A tool that needs approval waits for it, and a rejection ends the
/// run.
[[nodiscard]] StateGraph<PlannerState> plan_and_execute(SharedModel model, PlannerOptions options);

}  // namespace stepgraph
