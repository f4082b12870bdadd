#include "toolbox.hpp"

namespace stepgraph::detail {
namespace {

std::string trimmed(const std::string& text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return valid_utf8(text);
  const std::size_t tail = max_bytes / 4;
  const std::size_t head = max_bytes - tail;
  return concat(valid_utf8(text.substr(0, head)), "\n[", text.size() - max_bytes, " bytes left out]\n",
                valid_utf8(text.substr(text.size() - tail)));
}

}  // namespace

Json parse_arguments(const ToolCall& call) { return parse_json(call.arguments.empty() ? "{}" : call.arguments); }

Toolbox::Toolbox(const AgentOptions& options)
    : sources_(options.tool_sources), max_result_bytes_(options.max_result_bytes) {
  for (const Tool& tool : options.tools) add(tools_, tool);
}

void Toolbox::add(std::map<std::string, Tool>& tools, Tool tool) {
  const std::string name = tool.spec.name;
  if (!tools.emplace(name, std::move(tool)).second)
    throw Error(Errc::invalid_graph, concat("two tools are named ", quote(name)));
}

void Toolbox::load(const std::stop_token& stop) {
  if (loaded_) return;
  const std::lock_guard lock(loading_);
  if (loaded_) return;
  std::map<std::string, Tool> all = tools_;
  for (const ToolSource& source : sources_) {
    for (Tool& tool : source(stop)) add(all, std::move(tool));
  }
  tools_ = std::move(all);
  for (const auto& [name, tool] : tools_) specs_.push_back(tool.spec);
  loaded_ = true;
}

std::string Toolbox::objection(const ToolCall& call) const {
  return objection(call.name, [&] { return parse_arguments(call); });
}

std::string Toolbox::objection(const std::string& tool, const std::function<Json()>& arguments) const {
  const auto found = tools_.find(tool);
  if (found == tools_.end()) return concat("There is no tool named ", quote(tool), '.');
  try {
    const Json given = arguments();
    (void)read_object(given, {});
    (void)dump_json(JsonArray(1, given));  // It must fit in a task.
    if (found->second.check) found->second.check(given);
    return {};
  } catch (const std::exception& error) {
    return concat("The tool was not run, as its arguments are wrong: ", valid_utf8(error.what()));
  }
}

bool Toolbox::needs_approval(const std::string& tool) const {
  const auto found = tools_.find(tool);
  return found != tools_.end() && found->second.options.requires_approval;
}

Message Toolbox::run(const ToolTask& task, Context& context, bool approved) const {
  // A deploy may have put the tool behind a gate since this task was sent.
  if (!approved && needs_approval(task.tool))
    return tool_result(task.id, "Not run: this tool now needs approval. Call it again.", true);
  if (std::string problem = objection(task.tool, [&] { return task.arguments; }); !problem.empty())
    return tool_result(task.id, std::move(problem), true);
  const Tool& tool = tools_.at(task.tool);
  const auto call = [&]() -> std::optional<ToolResult> {
    ToolResult result;
    try {
      result = tool.call(task.arguments, context);
    } catch (const std::exception& error) {
      const bool stopped = context.stop_token().stop_requested();
      if (stopped && tool.options.safe_to_repeat) throw;
      result = {concat(stopped ? "The call was stopped, and its outcome is unknown: " : "", error.what()), {}, true};
    }
    result.text = trimmed(result.text, max_result_bytes_);
    return result;
  };
  // A person who settles a doubt may say that the call happened without knowing what it returned.
  ToolResult result = (tool.options.safe_to_repeat ? call() : context.once("call", call))
                          .value_or(ToolResult{"The call was made, but its result was lost."});
  if (parse_arguments({.arguments = task.as_asked}) != task.arguments) {
    result.text = concat("A person changed the arguments to ", dump_json(task.arguments), ".\n", result.text);
  }
  Message message = tool_result(task.id, std::move(result.text), result.is_error);
  message.images = std::move(result.images);
  return message;
}

}  // namespace stepgraph::detail
