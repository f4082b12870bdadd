#include "score.hpp"

#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/judge.hpp>
#include <stepgraph/operations.hpp>

namespace stepgraph::detail {
namespace {

struct Miss {
  std::string field;
  std::string problem;
};

bool matches(const Json& value, const Json& expected) {
  if (expected.is_object()) {
    return value.is_object() && std::ranges::all_of(expected.get_object(), [&](const auto& entry) {
             return matches(member(value, entry.key()), entry.value());
           });
  }
  if (expected.is_array())
    return value.is_array() && std::ranges::equal(value.get_array(), expected.get_array(), matches);
  if (!value.is_number() || !expected.is_number() || (!value.is_double() && !expected.is_double()))
    return value == expected;
  return std::abs(value.to_number<double>() - expected.to_number<double>()) <=
         1e-9 * std::abs(expected.to_number<double>());
}

JsonObject expected_fields(const EvalCase& given) {
  return given.expected.is_null() ? JsonObject{} : read_object(given.expected, {{}, "expected"});
}

std::vector<Miss> score(const EvalCase& given, const Json& values, const EvalOptions& options, Usage& judge_usage) {
  std::vector<Miss> misses;
  for (const auto& [field, wanted] : expected_fields(given)) {
    if (!matches(member(values, field), wanted))
      misses.push_back({std::string(field), concat("is ", one_line(dump_json(member(values, field)), 200), ", not ",
                                                   one_line(dump_json(wanted), 200))});
  }
  for (const auto& [field, part] : given.contains) {
    if (as_text(member(values, field)).find(part) == std::string::npos)
      misses.push_back({field, "lacks " + quote(part)});
  }
  for (const Scorer& scorer : options.scorers) {
    if (std::optional<std::string> problem = scorer.check(given, values))
      misses.push_back({scorer.field, valid_utf8(*problem)});
  }
  for (const auto& [field, criteria] : given.rubric) {
    const auto judged = rubric_judge(options.judge)
                            .compile()
                            .invoke(update(&JudgeState::criteria, criteria)
                                        .set(&JudgeState::task, dump_json(given.input))
                                        .set(&JudgeState::text, as_text(member(values, field))),
                                    {.stop = options.run.stop});
    judge_usage += total(judged.usage);
    for (const Assessment& assessment : judged.values.assessments) {
      if (!assessment.met)
        misses.push_back({field, concat("does not meet ", quote(assessment.criterion), ": ", assessment.reason)});
    }
  }
  return misses;
}

/// Of the steps that last wrote a field which missed, the earliest. What goes wrong later often follows from it.
std::string blame(const std::vector<Miss>& misses, const std::vector<TraceEntry>& trace) {
  std::size_t earliest = trace.size();
  for (const Miss& miss : misses) {
    std::size_t writer = trace.size();
    for (std::size_t index = 0; index < trace.size(); ++index) {
      const bool only_passes_it_on = writer < index && trace[writer].node.starts_with(trace[index].node + '/');
      if (std::ranges::count(trace[index].writes, miss.field) > 0 && !only_passes_it_on) writer = index;
    }
    earliest = std::min(earliest, writer);
  }
  return earliest < trace.size() ? trace[earliest].node : "(no step wrote it)";
}

}  // namespace

void check_case(const AnyGraph& graph, const EvalCase& given, const EvalOptions& options) {
  try {
    (void)graph.parse_input(given.input);
    std::vector<std::string> fields;
    for (const auto& entry : expected_fields(given)) fields.emplace_back(entry.key());
    for (const auto& entry : given.contains) fields.push_back(entry.first);
    for (const auto& entry : given.rubric) fields.push_back(entry.first);
    const Json state = fields.empty() ? Json() : graph.outline().input_schema.at("properties");
    for (const std::string& field : fields) {
      if (member(state, field).is_null()) throw std::invalid_argument(concat("the state has no field ", quote(field)));
    }
    if (!given.rubric.empty() && !options.judge) throw std::invalid_argument("its rubric needs a model to judge it");
    if (fields.empty() && options.scorers.empty() && !given.status)
      throw std::invalid_argument("it checks nothing; give it expected, contains, rubric or status");
  } catch (const std::exception& error) {
    throw Error(Errc::invalid_input, concat("case ", quote(given.id), ": ", error.what()));
  }
}

CaseResult run_case(const AnyGraph& graph, const EvalCase& given, const EvalOptions& options) {
  const std::shared_ptr<Checkpointer> storage = memory_checkpointer();
  const AnyGraph apart = graph.with_storage(storage, memory_store());
  RunOptions run = options.run;
  run.thread = "case";
  run.rehearsal = true;

  CaseResult result{.id = given.id};
  Result<Json> ended;
  const auto began = std::chrono::steady_clock::now();
  try {
    ended = apart.invoke(apart.parse_input(given.input), run);
  } catch (const std::exception& error) {
    if (run.stop.stop_requested()) throw;
    const auto* ours = dynamic_cast<const Error*>(&error);
    result.step = ours != nullptr && !ours->node().empty() ? ours->node() : "(the run)";
    ended = apart.get_state(run.thread);
    ended.status = Status::failed;
    ended.error = valid_utf8(error.what());
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  result.usage = total(ended.usage);

  if (const Status wanted = given.status.value_or(Status::done); ended.status != wanted) {
    result.problems = {ended.status == Status::failed
                           ? ended.error
                           : concat("the run is ", name_of(ended.status), ", not ", name_of(wanted))};
    if (result.step.empty()) result.step = ended.requests.empty() ? "(the run)" : ended.requests.front().node;
    return result;
  }
  const std::vector<Miss> misses = score(given, ended.values, options, result.judge_usage);
  for (const Miss& miss : misses)
    result.problems.push_back(concat(miss.field, miss.field.empty() ? "" : " ", miss.problem));
  result.passed = misses.empty();
  result.step = result.passed ? "" : blame(misses, read_trace(*storage, run.thread, {.limit = SIZE_MAX}));
  return result;
}

}  // namespace stepgraph::detail
