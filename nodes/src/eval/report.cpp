#include <fmt/core.h>
#include <stepgraph/detail/sort.hpp>

#include <set>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/eval.hpp>

namespace stepgraph {
namespace {

std::vector<std::string> figures_of(const EvalReport& report) {
  const auto cost = [](const Usage& usage) {
    return usage.cost() ? fmt::format("{:.4f}", usage.known_cost) : "unknown";
  };
  return {concat(std::ranges::count_if(report.cases, &CaseResult::passed), " of ", report.cases.size()),
          fmt::format("{:.1f}%", 100 * report.pass_rate),
          fmt::format("{:.3f} s", report.median_seconds),
          fmt::format("{:.3f} s", report.p95_seconds),
          concat(report.usage.tokens()),
          cost(report.usage),
          cost(report.judge_usage)};
}

}  // namespace

std::vector<std::string> EvalReport::regressions_from(const EvalReport& earlier) const {
  std::set<std::string_view> passed;
  for (const CaseResult& result : earlier.cases) {
    if (result.passed) passed.insert(result.id);
  }
  std::vector<std::string> ids;
  for (const CaseResult& result : cases) {
    if (!result.passed && passed.contains(result.id)) ids.push_back(result.id);
  }
  return ids;
}

std::string EvalReport::text(const EvalReport* earlier) const {
  constexpr std::size_t max_failures_shown = 20;
  TextRows figures{{graph, "NOW", earlier != nullptr ? "BEFORE" : ""}};
  for (std::size_t row = 0; const char* name : {"Passed", "Pass rate", "Median latency", "95th percentile", "Tokens",
                                                "Cost", "Judge's cost"}) {
    figures.push_back({name, figures_of(*this)[row], earlier != nullptr ? figures_of(*earlier)[row] : ""});
    ++row;
  }
  std::string text = format_table(std::move(figures));
  if (earlier != nullptr) {
    const std::vector<std::string> worse = regressions_from(*earlier);
    text += concat("\nNewly passing: ", earlier->regressions_from(*this).size(), ". Newly failing: ", worse.size(),
                   worse.empty() ? "." : concat(" (", one_line(join(worse), 200), ")."), '\n');
  }
  if (errors_by_step.empty()) return text;

  std::vector<std::pair<std::string, int>> ranked(errors_by_step.begin(), errors_by_step.end());
  detail::sort_stably(ranked, std::greater(), &std::pair<std::string, int>::second);
  TextRows steps{{"STEP", "ERRORS"}};
  for (const auto& [step, errors] : ranked) steps.push_back({step, concat(errors)});
  TextRows failures{{"CASE", "STEP", "PROBLEM"}};
  for (const CaseResult& result : cases) {
    if (!result.passed && failures.size() <= max_failures_shown)
      failures.push_back({result.id, result.step, one_line(join(result.problems, "; "), 160)});
  }
  return concat(text, '\n', format_table(std::move(steps)), '\n', format_table(std::move(failures)));
}

}  // namespace stepgraph
