#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <set>

#include "format.hpp"

namespace stepgraph::detail {
namespace {

/// Members that would be empty are left out, since a body is written at every step.
template <class Items, class WriteItem>
void write_list(JsonWriter& out, std::string_view key, Items& items, const WriteItem& write_item,
                bool even_if_empty = false) {
  if (items.empty() && !even_if_empty) return;
  out.key(key).open('[');
  for (auto& item : items) write_item(item);
  out.close(']');
}

void write_flag(JsonWriter& out, std::string_view key, bool set) {
  if (set) out.key(key).boolean(true);
}

std::string encode_payload(std::string_view node, const Box& payload) {
  JsonWriter out;
  payload.type().write(out, payload.get(), {{}, concat("Send(", node, ")")});
  return out.take();
}

void write_sends(JsonWriter& out, const Graph& graph, std::vector<PendingSend>& sends) {
  name_sends(graph, sends);
  write_list(out, "sends", sends, [&](const PendingSend& send) {
    const std::string_view node = graph.name(send.node);
    out.open('{')
        .key("node")
        .string(node)
        .key("payload")
        .raw(encode_payload(node, send.payload))
        .key("key")
        .string(send.key);
    write_flag(out, "command", send.from_command);
    out.close('}');
  });
}

}  // namespace

void name_sends(const Graph& graph, std::vector<PendingSend>& sends) {
  const auto is_named = [](const PendingSend& send) { return !send.key.empty(); };
  if (std::ranges::all_of(sends, is_named)) return;
  const boost::uuids::name_generator_sha1 digest(boost::uuids::uuid{});
  std::set<std::pair<NodeId, std::string>> kept;
  for (const PendingSend& send : sends) {
    if (is_named(send)) kept.emplace(send.node, send.key);
  }
  std::map<std::pair<NodeId, std::string>, int> seen;
  for (PendingSend& send : sends) {
    if (is_named(send)) continue;
    const std::string payload = encode_payload(graph.name(send.node), send.payload);
    const std::string hash = to_string(digest(payload.data(), payload.size()));
    const std::string stem = hash.substr(0, 8) + hash.substr(28);
    do {
      const int twins = seen[{send.node, stem}]++;
      send.key = twins == 0 ? stem : concat(stem, '.', twins);
    } while (kept.contains({send.node, send.key}));
  }
}

void write_write(JsonWriter& out, const StateType& type, const Write& write) {
  const std::string_view field = type.fields[write.field].name;
  write.value.type().write(out.open('{').key("field").string(field).key("value"), write.value.get(), {{}, field});
  write_flag(out, "overwrite", write.overwrite);
  out.close('}');
}

void write_output(JsonWriter& out, const StateType& type, const Output& output) {
  out.open('{');
  write_list(out, "writes", output.writes, [&](const Write& write) { write_write(out, type, write); });
  write_list(out, "go_to", output.go_to, [&](const Target& target) {
    if (!target.payload) out.string(target.node);
  });
  write_list(out, "sends", output.go_to, [&](const Target& target) {
    if (!target.payload) return;
    out.open('{')
        .key("node")
        .string(target.node)
        .key("payload")
        .raw(encode_payload(target.node, target.payload))
        .close('}');
  });
  write_flag(out, "to_parent", output.to_parent);
  write_flag(out, "diverted", output.diverted);
  out.close('}');
}

void write_frontier(JsonWriter& out, const Graph& graph, Frontier& frontier, const Provenance& provenance,
                    const Carried& carried) {
  const auto node = [&](NodeId id) { out.string(graph.name(id)); };
  const auto text = [&](const std::string& name) { out.string(name); };
  NodeIds due;
  find_due_nodes(graph, frontier, due);

  out.open('{');
  write_list(out, "next", due, node);
  if (due != frontier.triggered) write_list(out, "triggered", frontier.triggered, node, true);
  write_sends(out, graph, frontier.sends);
  write_list(out, "deferred", frontier.deferred, node);
  write_list(out, "joins", frontier.arrivals, [&](const auto& entry) {
    const Join& join = graph.joins[entry.first];
    out.open('{').key("node").string(graph.name(join.target));
    write_list(out, "arrived", entry.second, node);
    write_list(out, "missing", join.sources, [&](NodeId source) {
      if (!entry.second.contains(source)) node(source);
    });
    out.close('}');
  });
  write_list(out, "input", frontier.input, [&](const Write& write) { write_write(out, *graph.state, write); });
  write_list(out, "commanded", frontier.commanded, node);
  write_flag(out, "diverted", frontier.diverted);
  write_list(out, "last", provenance.last, text);
  if (provenance.from != provenance.last) write_list(out, "from", provenance.from, text, true);
  if (!carried.usage.empty()) Codec<decltype(carried.usage)>::write(out.key("usage"), carried.usage, {});
  if (carried.budget.is_set()) Codec<Budget>::write(out.key("budget"), carried.budget, {});
  write_list(out, "effects", carried.effects,
             [&](const Effect& effect) { Codec<Effect>::write(out, effect, JsonPath::envelope()); });
  out.close('}');
}

}  // namespace stepgraph::detail
