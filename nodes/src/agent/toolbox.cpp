#include <ranges>
#include <stepgraph/detail/toolbox.hpp>
#include <stepgraph/detail/typed_text.hpp>

#include "history.hpp"

namespace stepgraph::detail {
namespace {

std::string trimmed(const std::string& text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return valid_utf8(text);
  const std::size_t tail = max_bytes / 4;
  const std::size_t head = max_bytes - tail;
  return concat(valid_utf8(text.substr(0, head)), "\n[", text.size() - max_bytes, " bytes left out]\n",
                valid_utf8(text.substr(text.size() - tail)));
}

/// Why a call has no result, as far as the thread's requests tell.
std::string why_unanswered(const ToolCall& call, const std::vector<Request>& requests) {
  for (const Request& request : requests | std::views::reverse) {
    if (request.kind != RequestKind::approval || text_member(request.shown, "id") != call.id) continue;
    if (request.status == RequestStatus::approved) break;
    if (request.status != RequestStatus::rejected) return "Not run: it needed a person's approval, and did not get it.";
    return concat("Not run: a person rejected this call.",
                  request.comment.empty() ? "" : " They said: ", request.comment);
  }
  return "The run was stopped before this call returned, so its outcome is unknown.";
}

}  // namespace

Json parse_arguments(const ToolCall& call) { return parse_json(call.arguments.empty() ? "{}" : call.arguments); }

Toolbox::Toolbox(const std::vector<Tool>& tools, std::vector<ToolSource> sources, std::size_t max_result_bytes)
    : sources_(std::move(sources)), max_result_bytes_(max_result_bytes) {
  for (const Tool& tool : tools) add(tools_, tool);
}

std::vector<std::string> Toolbox::nodes() const {
  const auto is_gated = [](const auto& named) { return named.second.options.requires_approval; };
  if (sources_.empty() && std::ranges::none_of(tools_, is_gated)) return {tools_node};
  return {tools_node, gated_tools_node};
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
  Json arguments;
  return objection(call.name, [&]() -> const Json& { return arguments = parse_arguments(call); });
}

std::string Toolbox::objection(const std::string& tool, const std::function<const Json&()>& arguments) const {
  const auto found = tools_.find(tool);
  if (found == tools_.end()) return concat("There is no tool named ", quote(tool), '.');
  try {
    const Json& given = arguments();
    (void)read_object(given, {});
    JsonWriter().value(given, {{}, "arguments"});  // It must fit in a task.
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

Send Toolbox::send(ToolTask task) const {
  const char* node = needs_approval(task.tool) ? gated_tools_node : tools_node;
  return {node, std::move(task)};
}

std::optional<Targets> Toolbox::send_open_calls(std::span<const Message> messages) {
  const auto is_result = [](const Message& message) { return message.role == Role::tool; };
  const auto turn = std::find_if_not(messages.rbegin(), messages.rend(), is_result);
  std::optional<Targets> sends;
  if (turn == messages.rend()) return sends;
  for (const ToolCall& call : turn->tool_calls) {
    if (std::ranges::find(messages.rbegin(), turn, call.id, &Message::tool_call_id) != turn) continue;
    if (!sends) sends.emplace();
    load({});
    ToolTask task{call.id, call.name, {}, call.arguments};
    if (objection(call.name, [&]() -> const Json& { return task.arguments = parse_arguments(call); }).empty())
      sends->push_back(send(std::move(task)));
  }
  return sends;
}

std::optional<std::vector<Message>> Toolbox::mend(std::span<const Message> messages, const Context& context) const {
  return close_open_calls(messages, [&](const ToolCall& call) {
    const std::string problem = objection(call);
    return problem.empty() ? why_unanswered(call, context.requests()) : problem;
  });
}

Message Toolbox::run(const ToolTask& task, Context& context, bool approved) const {
  // A deploy may have put the tool behind a gate since this task was sent.
  if (!approved && needs_approval(task.tool))
    return tool_result(task.id, "Not run: this tool now needs approval. Call it again.", true);
  if (std::string problem = objection(task.tool, [&]() -> const Json& { return task.arguments; }); !problem.empty())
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
  ToolResult result = (tool.options.safe_to_repeat
                           ? call()
                           : context.once("tool " + task.tool, call, {.in_rehearsal = tool.options.in_rehearsal}))
                          .value_or(ToolResult{"The call was made, but its result was lost."});
  if (approved && parse_arguments({.arguments = task.as_asked}) != task.arguments) {
    result.text = concat("A person changed the arguments to ", dump_json(task.arguments), ".\n", result.text);
  }
  Message message = tool_result(task.id, std::move(result.text), result.is_error);
  message.images = std::move(result.images);
  return message;
}

}  // namespace stepgraph::detail
