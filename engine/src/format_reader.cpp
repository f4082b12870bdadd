#include "change_log.hpp"
#include "format.hpp"

namespace stepgraph::detail {

std::vector<std::string> StoredFrontier::tasks() const {
  std::vector<std::string> nodes = next;
  for (const StoredSend& send : sends) nodes.push_back(send.node);
  return nodes;
}

StoredFrontier read_body(const std::string& thread, const Record& checkpoint) {
  try {
    return from_json<StoredFrontier>(parse_json(checkpoint.body));
  } catch (const Error& error) {
    report_damage(thread, checkpoint.id, error.what());
  }
}

CheckpointInfo describe(const std::string& thread, const Record& checkpoint) {
  return {checkpoint.id,     checkpoint.parent, checkpoint.step,
          checkpoint.source, checkpoint.time,   read_body(thread, checkpoint).tasks()};
}

NodeId Decoder::node(const std::string& name) const {
  const std::string current = upgrade_.node(graph_.path, name);
  if (const auto id = graph_.find(current); id && *id != end_node) return *id;
  throw Error(
      Errc::graph_mismatch,
      concat("it needs the node ", quote(graph_.path + current),
             ", which the graph no longer has; raise the graph's version and declare the new name with add_migration"));
}

Box Decoder::payload(NodeId node, Json payload) const {
  const ValueType& type = *graph_.nodes[node].input;
  upgrade_.value(type, payload);
  return decode(type, payload, {{}, concat("Send(", graph_.name(node), ")")});
}

Writes Decoder::writes(const std::vector<StoredWrite>& stored) const {
  Writes writes;
  for (const StoredWrite& write : stored) {
    const std::string name = upgrade_.field(*graph_.state, write.field);
    if (name.empty()) continue;
    if (upgrade_.transforms(*graph_.state->value)) {
      throw Error(
          Errc::graph_mismatch,
          concat("it holds an unapplied write to ", quote(name),
                 ", which a migration's `state` function cannot convert; finish that step with the older version"));
    }
    const std::uint16_t index = graph_.state->index_of(name);
    const FieldType& field = graph_.state->fields[index];
    writes.emplace_back(index, write.overwrite,
                        decode(write.overwrite ? *field.value : *field.write, write.value, {{}, name}));
  }
  return writes;
}

Targets Decoder::targets(const StoredOutput& stored) const {
  Targets targets;
  for (const std::string& name : stored.go_to) {
    if (name != END) targets.emplace_back(graph_.name(node(name)));
  }
  for (const StoredSend& send : stored.sends) {
    const NodeId id = node(send.node);
    targets.emplace_back(graph_.name(id)).payload = payload(id, send.payload);
  }
  return targets;
}

JoinId Decoder::join_id(const StoredJoin& stored) const {
  std::vector<NodeId> sources;
  for (const std::string& name : stored.arrived) sources.push_back(node(name));
  for (const std::string& name : stored.missing) sources.push_back(node(name));
  std::ranges::sort(sources);
  for (const JoinId id : graph_.nodes[node(stored.node)].joins_in) {
    if (graph_.joins[id].sources == sources) return id;
  }
  throw Error(Errc::graph_mismatch,
              concat("it waits at a join into ", quote(graph_.path + stored.node), " that the graph no longer has"));
}

Frontier Decoder::frontier(const StoredFrontier& stored) const {
  Frontier frontier;
  for (const std::string& name : stored.triggered.value_or(stored.next)) frontier.triggered.push_back(node(name));
  std::ranges::sort(frontier.triggered);
  frontier.triggered.erase(std::unique(frontier.triggered.begin(), frontier.triggered.end()), frontier.triggered.end());
  for (const StoredSend& send : stored.sends) {
    const NodeId id = node(send.node);
    frontier.sends.push_back({id, send.command, payload(id, send.payload), send.key});
  }
  for (const std::string& name : stored.deferred) frontier.deferred.insert(node(name));
  for (const StoredJoin& join : stored.joins) {
    auto& arrived = frontier.arrivals[join_id(join)];
    for (const std::string& name : join.arrived) arrived.insert(node(name));
  }
  frontier.input = writes(stored.input);
  for (const std::string& name : stored.commanded) frontier.commanded.push_back(node(name));
  frontier.diverted = stored.diverted;
  return frontier;
}

Provenance Decoder::provenance(const StoredFrontier& stored) const {
  Provenance provenance;
  for (const std::string& name : stored.last) provenance.last.push_back(upgrade_.node(graph_.path, name));
  // A migration vouches for the pending tasks, whatever led to them.
  if (!upgrade_.needed()) provenance.from = stored.from.value_or(stored.last);
  return provenance;
}

}  // namespace stepgraph::detail
