#include "assistants.hpp"

namespace stepgraph::host {
namespace {

Assistant built_in(const ServedGraph& served) {
  static const std::string started = api_time(system_time());
  return {.assistant_id = served.assistant_id,
          .graph_id = served.outline.name,
          .name = served.outline.name,
          .description = served.hosted.graph.description(),
          .metadata = JsonObject{{"created_by", "system"}},
          .created_at = started,
          .updated_at = started};
}

const ServedGraph* own_graph(const Service& service, const std::string& id) {
  const auto found = std::ranges::find_if(
      service.graphs, [&](const auto& entry) { return entry.first == id || entry.second.assistant_id == id; });
  return found == service.graphs.end() ? nullptr : &found->second;
}

Assistant read_assistant(const Entry& entry) { return from_json<Assistant>(parse_json(entry.body)); }

[[noreturn]] void no_such_assistant(const std::string& id) {
  throw Error(Errc::not_found, concat("there is no assistant or graph ", quote(id)));
}

void save(Catalog& catalog, const Assistant& assistant) {
  catalog.put({.kind = "assistant",
               .id = assistant.assistant_id,
               .created_at = system_time(),
               .updated_at = system_time(),
               .body = stored_text(assistant)});
}

void apply(Assistant& assistant, const Json& body, const Service& service) {
  assistant.graph_id = service.graph(field(body, "graph_id", assistant.graph_id)).outline.name;
  assistant.name = field(body, "name", assistant.name);
  assistant.description = field(body, "description", assistant.description);
  if (!member(body, "config").is_null()) assistant.config = object_field(body, "config");
  if (!member(body, "context").is_null()) assistant.context = object_field(body, "context");
  assistant.metadata = merged(assistant.metadata.as_object(), object_field(body, "metadata"));
  assistant.updated_at = api_time(system_time());
}

JsonArray matching_assistants(const Call& call) {
  std::vector<Entry> entries;
  call.service.database->read([&](Catalog& catalog) { entries = catalog.entries({.kind = "assistant"}); });
  std::vector<Assistant> all;
  for (const auto& [name, served] : call.service.graphs) all.push_back(built_in(served));
  std::ranges::transform(entries, std::back_inserter(all), read_assistant);

  const JsonObject metadata = object_field(call.body, "metadata");
  JsonArray found;
  for (const Assistant& assistant : all) {
    const bool is_named = assistant.name.find(field<std::string>(call.body, "name")) != std::string::npos;
    if (is_named && field(call.body, "graph_id", assistant.graph_id) == assistant.graph_id &&
        includes(assistant.metadata, metadata))
      found.push_back(to_json(assistant));
  }
  return found;
}

void create_assistant(Call& call) {
  Assistant assistant{.assistant_id = field(call.body, "assistant_id", new_uuid()), .name = "Untitled"};
  if (!is_uuid(assistant.assistant_id) || member(call.body, "graph_id").is_null())
    invalid("an assistant needs a graph_id, and its id must be a UUID");
  apply(assistant, call.body, call.service);
  assistant.created_at = assistant.updated_at;
  std::optional<Assistant> known;
  call.service.database->write([&](Catalog& catalog) {
    if (const ServedGraph* own = own_graph(call.service, assistant.assistant_id)) return void(known = built_in(*own));
    const std::optional<Entry> entry = catalog.entry("assistant", assistant.assistant_id);
    entry ? void(known = read_assistant(*entry)) : save(catalog, assistant);
  });
  if (known && member(call.body, "if_exists") != "do_nothing") throw Refusal(409, "an assistant has this id already");
  call.reply(to_json(known.value_or(assistant)));
}

/// Changes the stored assistant that the path names.
void change(const Call& call, const std::function<void(Catalog&, Assistant&)>& edit) {
  if (own_graph(call.service, call.ids[0]) != nullptr)
    throw Refusal(409, "a graph's own assistant cannot be changed; create another");
  call.service.database->write([&](Catalog& catalog) {
    const std::optional<Entry> entry = catalog.entry("assistant", call.ids[0]);
    if (!entry) no_such_assistant(call.ids[0]);
    Assistant assistant = read_assistant(*entry);
    edit(catalog, assistant);
  });
}

void patch_assistant(Call& call) {
  Assistant patched;
  change(call, [&](Catalog& catalog, Assistant& assistant) {
    apply(assistant, call.body, call.service);
    ++assistant.version;
    save(catalog, patched = assistant);
  });
  call.reply(to_json(patched));
}

void remove_assistant(Call& call) {
  change(call, [](Catalog& catalog, Assistant& assistant) { catalog.erase("assistant", assistant.assistant_id); });
  call.reply_nothing();
}

void draw_graph(Call& call) {
  const Outline& outline = call.service.graph(find_assistant(call.service, call.ids[0]).graph_id).outline;
  JsonArray nodes(1, JsonObject{{"id", START}});
  for (const Outline& node : outline.nodes)
    nodes.push_back(
        JsonObject{{"id", node.name}, {"metadata", JsonObject{{"requires_approval", node.requires_approval}}}});
  nodes.push_back(JsonObject{{"id", END}});
  JsonArray edges;
  for (const auto& [source, target, kind] : outline.edges)
    edges.push_back(JsonObject{
        {"source", source}, {"target", target}, {"conditional", kind != EdgeKind::plain && kind != EdgeKind::join}});
  call.reply(JsonObject{{"nodes", std::move(nodes)}, {"edges", std::move(edges)}});
}

void tell_schemas(Call& call) {
  const ServedGraph& served = call.service.graph(find_assistant(call.service, call.ids[0]).graph_id);
  JsonArray configured;
  for (const auto& entry : served.default_input) configured.emplace_back(entry.key());
  call.reply(JsonObject{{"graph_id", served.outline.name},
                        {"input_schema", served.input_schema},
                        {"output_schema", served.outline.input_schema},
                        {"state_schema", served.outline.input_schema},
                        {"config_schema", nullptr},
                        {"context_schema", nullptr},
                        {"configured", std::move(configured)}});
}

}  // namespace

Assistant find_assistant(const Service& service, const std::string& id) {
  if (const ServedGraph* own = own_graph(service, id)) return built_in(*own);
  std::optional<Entry> entry;
  if (is_uuid(id)) service.database->read([&](Catalog& catalog) { entry = catalog.entry("assistant", id); });
  if (!entry) no_such_assistant(id);
  return read_assistant(*entry);
}

JsonObject configurable_of(const Assistant& assistant) {
  return merged(assistant.context.as_object(), object_field(assistant.config, "configurable"));
}

JsonObject configurable_of(const Service& service, const std::string& assistant) {
  try {
    return configurable_of(find_assistant(service, assistant));
  } catch (const Error& error) {
    if (error.code() != Errc::not_found) throw;
    return {};
  }
}

Routes assistant_routes() {
  using enum KeyRole;
  return {{"POST", "/assistants/search", viewer,
           [](Call& call) { call.reply(page_of(matching_assistants(call), call.body)); }, "Search assistants",
           "graph_id name metadata limit offset sort_by sort_order"},
          {"POST", "/assistants/count", viewer, [](Call& call) { call.reply(matching_assistants(call).size()); },
           "Count assistants", "graph_id name metadata"},
          {"POST", "/assistants", admin, create_assistant, "Create an assistant",
           "assistant_id graph_id name description config context metadata if_exists"},
          {"GET", "/assistants/{assistant_id}", viewer,
           [](Call& call) { call.reply(to_json(find_assistant(call.service, call.ids[0]))); }, "Get an assistant"},
          {"PATCH", "/assistants/{assistant_id}", admin, patch_assistant, "Change an assistant",
           "graph_id name description config context metadata"},
          {"DELETE", "/assistants/{assistant_id}", admin, remove_assistant, "Delete an assistant"},
          {"GET", "/assistants/{assistant_id}/graph", viewer, draw_graph, "Its graph's nodes and edges"},
          {"GET", "/assistants/{assistant_id}/schemas", viewer, tell_schemas, "Its graph's JSON Schemas"}};
}

}  // namespace stepgraph::host
