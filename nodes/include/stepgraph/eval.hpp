#pragma once

#include <stepgraph/compiled_graph.hpp>
#include <stepgraph/model.hpp>

namespace stepgraph {

/// One line of a data set. It passes if the run does not fail and every check that it has holds.
struct EvalCase {
  std::string id{};  ///< By default its line's number.
  Json input = JsonObject{};
  Json expected{};  ///< Fields of the final state. An object must have these members, and may have more.
  std::map<std::string, std::string> contains{};             ///< By field: a text that it must hold.
  std::map<std::string, std::vector<std::string>> rubric{};  ///< By field: criteria for the judge.
  std::optional<Status> status{};  ///< By default `done`. `paused` is right for a run that reaches a gate.
};
BOOST_DESCRIBE_STRUCT(EvalCase, (), (id, input, expected, contains, rubric, status))

/// A check in code. It returns what is wrong, or nothing.
struct Scorer {
  std::string field{};  ///< The one that it looks at, so that a failure can be traced to a step.
  std::function<std::optional<std::string>(const EvalCase&, const Json& values)> check{};
};

struct CaseResult {
  std::string id{};
  bool passed = false;
  /// Where it first went wrong: the node that failed, or the earliest to leave a field that failed a check.
  std::string step{};
  std::vector<std::string> problems{};
  double seconds = 0;
  Usage usage{};
  Usage judge_usage{};
  std::string fingerprint{};  ///< Of the case, so that a resumed evaluation notices an edit.
};
BOOST_DESCRIBE_STRUCT(CaseResult, (), (id, passed, step, problems, seconds, usage, judge_usage, fingerprint))

struct EvalReport {
  std::string graph{};
  double pass_rate = 0;
  std::map<std::string, int> errors_by_step{};
  double median_seconds = 0;
  double p95_seconds = 0;
  Usage usage{};
  Usage judge_usage{};
  std::vector<CaseResult> cases{};

  /// The cases that passed in `earlier`, and fail here.
  [[nodiscard]] std::vector<std::string> regressions_from(const EvalReport& earlier) const;
  [[nodiscard]] std::string text(const EvalReport* earlier = nullptr) const;
};
BOOST_DESCRIBE_STRUCT(EvalReport, (),
                      (graph, pass_rate, errors_by_step, median_seconds, p95_seconds, usage, judge_usage, cases))

struct EvalOptions {
  std::vector<Scorer> scorers{};
  SharedModel judge{};
  std::size_t concurrency = 4;
  /// Each result is added to this file, and those that it has are not run again. It is removed at the end.
  std::filesystem::path progress_file{};
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
  RunOptions run{};  ///< For each case. Its `stop` ends the evaluation with `Errc::cancelled`.
};

/// Reads JSON lines, with each path in an input taken from the file's folder. Throws `Errc::invalid_input`, naming the
/// line.
[[nodiscard]] std::vector<EvalCase> read_cases(const std::filesystem::path& file, const AnyGraph& graph);

/// Runs each case as a rehearsal, on storage of its own in memory. Nothing is approved, resumed or notified.
/// For one node, pass `graph.only(node)`.
[[nodiscard]] EvalReport evaluate(const AnyGraph& graph, const std::vector<EvalCase>& cases,
                                  const EvalOptions& options = {});

}  // namespace stepgraph
