#include "served_graph.hpp"

#include "../render.hpp"
#include "fields.hpp"

namespace stepgraph::host {
namespace {

bool has_gate(const Outline& node) { return node.requires_approval || std::ranges::any_of(node.nodes, has_gate); }

Role role_named(const std::string& name) {
  static const std::map<std::string, Role> roles{
      {"user", Role::user}, {"human", Role::user},    {"assistant", Role::assistant}, {"ai", Role::assistant},
      {"tool", Role::tool}, {"system", Role::system}, {"developer", Role::system}};
  if (!roles.contains(name))
    invalid(concat("a message has the role ", quote(name), "; use user, assistant, system or tool"));
  return roles.at(name);
}

void read_content(const Json& content, Message& message) {
  if (content.is_string()) return void(message.text += content.get_string());
  if (content.is_null()) return;
  if (content.is_array()) {
    for (const Json& part : content.get_array()) read_content(part, message);
  } else if (member(content, "type") == "text") {
    message.text += field<std::string>(content, "text");
  } else if (const Json& image = member(content, "image_url"); !image.is_null()) {
    message.images.push_back(image.is_string() ? from_json<std::string>(image) : field<std::string>(image, "url"));
  } else {
    invalid("a message's content is text, or parts of the types text and image_url");
  }
}

Json take_message(const Json& given) {
  if (given.is_string()) return take_message(JsonObject{{"role", "user"}, {"content", given}});
  if (given.is_array() && given.get_array().size() == 2)
    return take_message(JsonObject{{"role", given.at(0)}, {"content", given.at(1)}});
  const auto kind = field<std::string>(given, "role", text_member(given, "type"));
  Message message{.tool_call_id = field<std::string>(given, "tool_call_id"),
                  .is_error = member(given, "status") == "error",
                  .id = field<std::string>(given, "id"),
                  .remove = kind == "remove"};
  if (!message.remove) message.role = role_named(kind);
  read_content(member(given, member(given, "content").is_null() ? "text" : "content"), message);
  for (const Json& call : list_member(given, "tool_calls")) {
    const Json& function = member(call, "function");
    message.tool_calls.push_back(
        {field<std::string>(call, "id"), field<std::string>(function.is_null() ? call : function, "name"),
         function.is_null() ? dump_json(member(call, "args")) : field<std::string>(function, "arguments")});
  }
  return to_json(message);
}

bool removes_all(const Json& message) { return member(message, "id") == "__remove_all__"; }

}  // namespace

Json show_message(const Json& stored) {
  const auto message = from_json<Message>(stored);
  const std::string_view type = message.remove                    ? "remove"
                                : message.role == Role::user      ? "human"
                                : message.role == Role::assistant ? "ai"
                                                                  : name_of(message.role);
  JsonObject shown{{"type", type}, {"content", message.text}, {"id", message.id}};
  if (!message.images.empty()) {
    JsonArray& parts = shown["content"].emplace_array();
    parts.push_back(JsonObject{{"type", "text"}, {"text", message.text}});
    for (const std::string& url : message.images)
      parts.push_back(JsonObject{{"type", "image_url"}, {"image_url", JsonObject{{"url", url}}}});
  }
  if (message.role == Role::assistant) {
    JsonArray& calls = shown["tool_calls"].emplace_array();
    for (const ToolCall& call : message.tool_calls)
      calls.push_back(JsonObject{
          {"id", call.id}, {"name", call.name}, {"args", typed_value(call.arguments, {})}, {"type", "tool_call"}});
  } else if (message.role == Role::tool) {
    shown["tool_call_id"] = message.tool_call_id;
    shown["status"] = message.is_error ? "error" : "success";
  }
  return shown;
}

ServedGraph::ServedGraph(detail::HostedGraph given, JsonObject defaults)
    : hosted(std::move(given)),
      default_input(std::move(defaults)),
      outline(hosted.graph.outline()),
      input_schema(hosted.graph.input_schema()),
      assistant_id(uuid_of(outline.name)),
      needs_approval(has_gate(outline)) {
  const Json messages = json_schema<Messages>();
  for (const auto& [name, schema] : outline.input_schema.at("properties").as_object()) {
    if (schema == messages) message_fields.emplace_back(name);
    if (&without_null(schema) != &schema) optional_fields.emplace_back(name);
    const bool is_path =
        member(without_null(schema), "format") == "path" || member(member(schema, "items"), "format") == "path";
    if (is_path && member(input_schema.at("properties"), name).is_null()) file_fields.emplace_back(name);
  }
}

Json ServedGraph::show(Json values) const {
  JsonObject& fields = values.as_object();
  for (const std::string& name : optional_fields) {
    if (member(values, name).is_null()) fields.erase(name);
  }
  for (const std::string& name : message_fields) {
    if (!member(values, name).is_array()) continue;
    for (Json& message : fields[name].get_array()) message = show_message(message);
  }
  return values;
}

JsonObject ServedGraph::take(JsonObject fields) const {
  for (const std::string& name : message_fields) {
    Json* given = fields.if_contains(name);
    if (given == nullptr) continue;
    if (!member(*given, "__overwrite__").is_null()) given = &given->at("__overwrite__");
    if (!given->is_array()) *given = JsonArray(1, *given);
    JsonArray& messages = given->get_array();
    for (Json& message : messages) message = take_message(message);
    const auto wipe = std::find_if(messages.rbegin(), messages.rend(), removes_all);
    if (wipe != messages.rend()) fields[name] = JsonObject{{"__overwrite__", JsonArray(wipe.base(), messages.end())}};
  }
  return fields;
}

JsonObject ServedGraph::defaults_for(const std::string& schedule) const {
  if (schedule.empty()) return default_input;
  if (!scheduled_input.contains(schedule)) invalid(concat("this server has no schedule ", quote(schedule)));
  return merged(default_input, scheduled_input.at(schedule));
}

const Outline* ServedGraph::node_at(std::string_view path) const {
  for (const Outline* graph = &outline;;) {
    const std::string_view name = path.substr(0, path.find('/'));
    const auto node = std::ranges::find(graph->nodes, name, &Outline::name);
    if (node == graph->nodes.end()) return nullptr;
    graph = &*node;
    if (name == path) return graph;
    path.remove_prefix(name.size() + 1);
  }
}

JsonArray interrupts_of(std::span<const Request> requests) {
  JsonArray interrupts;
  for (const Request& request : requests) {
    if (request.kind == RequestKind::before || request.kind == RequestKind::after) continue;
    JsonObject pause{{"kind", name_of(request.kind)},
                     {"node", request.node},
                     {"description", describe_request(request)},
                     {"request", "/requests/" + request.id}};
    if (is_for_a_send(request)) pause["input"] = request.shown;
    const Json value = request.kind == RequestKind::question ? request.question : Json(std::move(pause));
    interrupts.push_back(JsonObject{{"id", request.id}, {"value", value}});
  }
  return interrupts;
}

}  // namespace stepgraph::host
