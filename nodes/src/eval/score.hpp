#pragma once

#include <stepgraph/eval.hpp>

namespace stepgraph::detail {

/// Throws `Errc::invalid_input` if the case cannot be run or has nothing to check.
void check_case(const AnyGraph& graph, const EvalCase& given, const EvalOptions& options);
/// Throws if the judge fails, which says nothing about the graph, or if it is told to stop.
[[nodiscard]] CaseResult run_case(const AnyGraph& graph, const EvalCase& given, const EvalOptions& options);

}  // namespace stepgraph::detail
