#include "plan.hpp"

#include <set>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::detail {
namespace {

using Lookup = std::function<Json(const std::string& step, const std::string& pointer)>;

/// A string that is one reference becomes that value, whatever its type. What comes in is not searched again.
Json substitute(const PlanStep& step, const Lookup& look_up) {
  return map_strings(parse_arguments({.arguments = step.arguments}), {},
                     [&](const std::string& text, const Json& /*schema*/) {
                       std::string filled;
                       for (std::size_t at = 0;;) {
                         const std::size_t open = text.find("${", at);
                         const std::size_t close = text.find('}', open);
                         if (close == std::string::npos) return Json(filled + text.substr(at));
                         const std::string reference = text.substr(open + 2, close - open - 2);
                         const std::size_t slash = std::min(reference.find('/'), reference.size());
                         Json value = look_up(reference.substr(0, slash), reference.substr(slash));
                         if (open == 0 && close + 1 == text.size()) return value;
                         filled += concat(text.substr(at, open - at), as_text(value));
                         at = close + 1;
                       }
                     });
}

/// The values that references will bring are not known yet, so such a step is checked only for its arguments' names.
std::string check_names(const PlanStep& step, const Toolbox& tools) {
  const auto spec = std::ranges::find(tools.specs(), step.tool, &ToolSpec::name);
  const Json given = parse_arguments({.arguments = step.arguments});
  if (spec == tools.specs().end() || !given.is_object())
    return tools.objection({.name = step.tool, .arguments = step.arguments});
  for (const Json& name : list_member(spec->parameters, "required")) {
    if (!given.get_object().contains(name.as_string())) return concat("It lacks the argument ", dump_json(name), '.');
  }
  for (const auto& argument : given.get_object()) {
    if (member(spec->parameters, "additionalProperties") == false &&
        member(member(spec->parameters, "properties"), argument.key()).is_null())
      return concat("Its tool has no argument ", quote(argument.key()), '.');
  }
  return {};
}

std::string check_step(const PlanStep& step, const std::set<std::string>& earlier, const PlanStepResults& results,
                       const Toolbox& tools) {
  if (step.id.empty() || step.id.find_first_of("/}") != std::string::npos || earlier.contains(step.id) ||
      results.contains(step.id))
    return "It needs an id that no other step, in this plan or an earlier one, has.";
  try {
    const std::vector<std::string> needs = needs_of(step);
    for (const std::string& need : needs) {
      if (!earlier.contains(need) && (!results.contains(need) || results.at(need).is_error))
        return concat("It depends on ", quote(need), ", which is neither an earlier step nor one that has succeeded.");
    }
    return needs.size() > step.after.size() ? check_names(step, tools)
                                            : tools.objection({.name = step.tool, .arguments = step.arguments});
  } catch (const Error& error) {
    return concat("Its arguments are not JSON: ", error.what());
  }
}

}  // namespace

std::vector<std::string> needs_of(const PlanStep& step) {
  std::vector<std::string> needs = step.after;
  (void)substitute(step,
                   [&](const std::string& id, const std::string& /*pointer*/) { return needs.push_back(id), Json(); });
  return needs;
}

Json resolve_arguments(const PlanStep& step, const PlanStepResults& results) {
  return substitute(step, [&](const std::string& id, const std::string& pointer) {
    const Json whole = typed_value(results.at(id).text, {});
    boost::system::error_code absent;
    const Json* part = whole.find_pointer(pointer, absent);
    if (part == nullptr)
      throw Error(Errc::invalid_value, concat("the result of ", quote(id), " has nothing at ", quote(pointer)));
    return *part;
  });
}

std::string check_plan(std::span<const PlanStep> plan, const PlanStepResults& results, const Toolbox& tools) {
  std::set<std::string> earlier;
  std::string problems;
  for (const PlanStep& step : plan) {
    if (const std::string problem = check_step(step, earlier, results, tools); !problem.empty())
      problems += concat("Step ", quote(step.id), ": ", problem, '\n');
    earlier.insert(step.id);
  }
  return problems;
}

}  // namespace stepgraph::detail
