#include <fstream>
#include <stepgraph/detail/typed_text.hpp>

#include "commands.hpp"
#include "progress_line.hpp"

namespace stepgraph::host {
namespace {

std::optional<EvalReport> read_baseline(const Arguments& arguments) {
  const std::optional<std::string> file = arguments.text("baseline");
  try {
    return file ? std::optional(from_json<EvalReport>(parse_json(read_text_file(*file)))) : std::nullopt;
  } catch (const Error& error) {
    bad_usage(concat("--baseline must be a report that eval wrote: ", error.what()));
  }
}

}  // namespace

ExitCode eval(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const detail::HostedGraph& hosted = graph_named(invocation.graphs(), invocation.operand(0));
  const std::optional<std::string> node = arguments.text("node");
  const AnyGraph graph = node ? hosted.graph.only(*node) : hosted.graph;
  const std::optional<EvalReport> baseline = read_baseline(arguments);
  const std::size_t least = arguments.count("min-pass").value_or(baseline ? 0 : 100);
  if (least > 100) bad_usage("--min-pass is a percentage");

  std::vector<EvalCase> cases = read_cases(invocation.operand(1), graph);
  const JsonObject defaults = node ? JsonObject{} : invocation.default_input(graph.name());
  for (EvalCase& given : cases) {
    for (const auto& [field, value] : given.input.is_object() ? defaults : JsonObject{})
      given.input.get_object().emplace(field, value);
  }
  const std::string out = arguments.text("out").value_or(concat("eval-", hosted.graph.name(), ".json"));
  ProgressLine line;
  const Config& config = invocation.config();
  // Results that another model or judge gave must not be taken up.
  const std::size_t setup =
      std::hash<std::string>()(concat(to_json_text(config.settings()), arguments.text("judge").value_or(""), ' ',
                                      config.environment().get("STEPGRAPH_MODEL").value_or("")));
  const EvalReport report = evaluate(
      graph, cases,
      {.scorers = node ? std::vector<Scorer>{} : hosted.scorers,
       .judge = arguments.has("judge") || config.has_model() ? config.model(arguments.text("judge").value_or("strong"))
                                                             : nullptr,
       .concurrency = arguments.count("concurrency").value_or(EvalOptions{}.concurrency),
       .progress_file = concat(out, ".partial-", setup % 1'000'000),
       .on_progress = [&](std::size_t done, std::size_t total) { line.show(progress("Evaluating", done, total)); },
       .run = invocation.run_options(hosted)});
  line.clear();
  invocation.print(to_json(report), [&] {
    return concat(report.text(baseline ? &*baseline : nullptr), "\nThe whole report: ", out, '\n');
  });
  if (!(std::ofstream(out) << to_json_text(report) << '\n' << std::flush))
    throw Error(Errc::storage, "cannot write " + out);
  const bool has_regressed = baseline && !report.regressions_from(*baseline).empty();
  return 100 * report.pass_rate + 1e-9 < static_cast<double>(least) || has_regressed ? exit_failed : exit_ok;
}

}  // namespace stepgraph::host
