#include "assistants.hpp"

namespace stepgraph::host {
namespace {

std::vector<std::string> list_field(const Json& body, std::string_view key) {
  return member(body, key).is_string() ? std::vector{field<std::string>(body, key)}
                                       : field<std::vector<std::string>>(body, key);
}

std::vector<std::string> read_modes(const Json& body) {
  // The SDKs' own hooks ask for the later ones, so those are accepted although nothing is sent for them.
  constexpr std::array known{"values", "updates", "custom", "messages-tuple", "messages",
                             "events", "debug",   "tasks",  "checkpoints",    "tools"};
  std::vector<std::string> modes = list_field(body, "stream_mode");
  for (const std::string& mode : modes) {
    if (std::ranges::find(known, mode) == known.end())
      invalid(
          concat("there is no stream mode ", quote(mode), "; use values, updates, custom, messages or messages-tuple"));
  }
  if (modes.empty()) modes.emplace_back("values");
  return modes;
}

std::vector<std::string> read_pauses(const Json& body, std::string_view key, const Outline& graph) {
  std::vector<std::string> nodes;
  for (const std::string& name : list_field(body, key)) {
    const std::size_t before = nodes.size();
    for (const Outline& node : graph.nodes) {
      if (name == "*" || name == node.name) nodes.push_back(node.name);
    }
    if (nodes.size() == before) invalid(concat(key, " names ", quote(name), ", which is not a node"));
  }
  return nodes;
}

}  // namespace

RunRecord new_run(const ServedGraph& served, std::string thread) {
  const Time now = system_time();
  return {.id = new_uuid(),
          .thread = std::move(thread),
          .graph = served.outline.name,
          .assistant = served.assistant_id,
          .created_at = now,
          .updated_at = now};
}

JsonObject read_fields(const Service& service, const ServedGraph& served, JsonObject fields) {
  Json checked = confined(served.take(std::move(fields)), served.input_schema, service.bounds);
  (void)served.hosted.graph.parse_input(checked);
  return std::move(checked.get_object());
}

RunRecord read_run_body(const Service& service, const Json& body, const std::string& by) {
  if (member(body, "assistant_id").is_null()) invalid("assistant_id is missing");
  const Assistant assistant = find_assistant(service, field<std::string>(body, "assistant_id"));
  const ServedGraph& served = service.graph(assistant.graph_id);
  const Json command = object_field(body, "command");
  const Json config = object_field(body, "config");
  const bool has_input = !member(body, "input").is_null();
  if (has_input && !command.get_object().empty()) invalid("a run takes input or a command, not both");
  if (!member(command, "goto").is_null() || !member(body, "webhook").is_null() ||
      field<double>(body, "after_seconds") > 0)
    invalid("command.goto, webhook and after_seconds are not served");

  RunRecord run = new_run(served, "");
  run.assistant = assistant.assistant_id;
  run.metadata = object_field(body, "metadata");
  run.multitask = field(body, "multitask_strategy", Multitask::enqueue);
  run.order = {
      .action = has_input ? Action::input : Action::resume,
      .fields = read_fields(service, served, has_input ? object_field(body, "input") : object_field(command, "update")),
      .answer = member(command, "resume"),
      .checkpoint =
          read_checkpoint_id(member(body, member(body, "checkpoint").is_null() ? "checkpoint_id" : "checkpoint")),
      .by = by,
      .base_configurable = configurable_of(assistant),
      .configurable = merged(object_field(body, "context"), object_field(config, "configurable")),
      .recursion_limit =
          field(config, "recursion_limit", field<std::optional<std::int64_t>>(assistant.config, "recursion_limit")),
      .interrupt_before = read_pauses(body, "interrupt_before", served.outline),
      .interrupt_after = read_pauses(body, "interrupt_after", served.outline),
      .stream_modes = read_modes(body),
      .resumable = field<bool>(body, "stream_resumable")};
  if (run.order->recursion_limit < 1 && run.order->recursion_limit) invalid("recursion_limit must be at least 1");
  return run;
}

}  // namespace stepgraph::host
