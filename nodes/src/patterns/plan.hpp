#pragma once

#include <stepgraph/planner.hpp>

#include <stepgraph/detail/toolbox.hpp>

namespace stepgraph::detail {

using PlanStepResults = std::map<std::string, PlanStepResult>;

/// What is wrong with the plan, for the model. Empty if it can run.
[[nodiscard]] std::string check_plan(std::span<const PlanStep> plan, const PlanStepResults& results,
                                     const Toolbox& tools);
/// The steps that this one waits for.
[[nodiscard]] std::vector<std::string> needs_of(const PlanStep& step);
/// Its arguments with the results that they refer to. Throws `Errc::invalid_value` if a result lacks the part.
[[nodiscard]] Json resolve_arguments(const PlanStep& step, const PlanStepResults& results);

}  // namespace stepgraph::detail
