#include "subgraph.hpp"

namespace stepgraph::detail {

Subgraph::Subgraph(Frame& outer, const Task& outer_task)
    : parent(outer),
      task(outer_task),
      spec(*outer.node_of(task).subgraph),  // NOLINT(bugprone-unchecked-optional-access)
      path(outer.path_of(task)),
      prefix(path + '/'),
      state(spec.map_in ? spec.graph->state->value->create() : outer.graph.state->value->copy(outer.input_of(task))),
      frame(outer.run, *outer.node_of(task).inner, state.get()),
      visits(frame.graph.nodes.size()),
      written_(frame.graph.state->fields.size()) {
  frame.inner = this;
  const TaskMemory* memory = outer.memory_of(task);
  if (memory == nullptr || memory->steps.empty()) {
    frame.frontier.triggered = {start_node};
    if (spec.map_in) frame.frontier.input = spec.map_in(outer.input_of(task));
  } else {
    restoring_ = frame.resumed = true;
    for (const auto& step : memory->steps) restore(step);
    restoring_ = false;
    const auto& [last, version] = memory->steps.back();
    const Decoder decoder(frame.run.program, frame.graph, version);
    frame.frontier = decoder.frontier(last.frontier);
    frame.provenance = decoder.provenance(last.frontier);
    if (last.exit) exit = Decoder(frame.run.program, parent.graph, version).targets(*last.exit);
  }
  plan(frame);
  restore_tasks(frame);
}

void Subgraph::restore(const Versioned<StoredStep>& stored) {
  const Decoder decoder(frame.run.program, frame.graph, stored.graph_version);
  for (Write& write : decoder.writes(stored.value.writes)) apply(frame, write);
  for (const std::string& name : stored.value.ran) ++visits[decoder.node(name)];
  if (!stored.value.ran.empty()) ++frame.step;
}

Stop Subgraph::run(const std::stop_token& stop, Output& output) {
  frame.stop = stop;
  const Stop outcome = exit ? Stop::finished : drive(frame, step_budget(frame));
  if (!frame.events.empty()) publish(frame);
  if (outcome == Stop::finished) {
    output.writes = spec.map_out ? spec.map_out(frame.state) : own_writes();
    if (exit) output.go_to = std::move(*exit);
  }
  return outcome;
}

void Subgraph::observe(const Write& write) {
  if (frame.run.journal != nullptr && !restoring_) write_write(step_writes_, *frame.graph.state, write);
  if (spec.map_out) return;
  Written& written = written_[write.field];
  if (write.overwrite) {
    written = Written::overwritten;
  } else if (written == Written::reduced && frame.graph.state->fields[write.field].reducing) {
    reductions_.push_back(write);
  } else if (written == Written::reduced) {
    written = Written::set;
  }
}

Writes Subgraph::own_writes() {
  Writes writes;
  for (Write& write : reductions_) {
    if (written_[write.field] == Written::reduced) writes.push_back(std::move(write));
  }
  for (std::size_t index = 0; index < written_.size(); ++index) {
    if (written_[index] == Written::reduced) continue;
    const FieldType& field = frame.graph.state->fields[index];
    Box value = field.value->create();
    field.value->move_assign(field.locate(frame.state), value.get());
    writes.emplace_back(static_cast<std::uint16_t>(index), written_[index] == Written::overwritten, std::move(value));
  }
  return writes;
}

void Subgraph::end_step(const NodeIds& ran) {
  if (frame.run.journal != nullptr) {
    JsonWriter out;
    out.open('{').key("ran").open('[');
    for (const NodeId node : ran) out.string(frame.graph.name(node));
    out.close(']').key("writes").open('[').raw(step_writes_.take()).close(']');
    write_frontier(out.key("frontier"), frame.graph, frame.frontier, frame.provenance, {});
    if (exit) write_output(out.key("exit"), *frame.graph.state, {{}, *exit});
    frame.run.note({path, NoteKind::step, parse_json(out.close('}').take())});
  }
  for (const NodeId node : ran) ++visits[node];
}

Stop run_subgraph(Frame& frame, Task& task, const std::stop_token& stop) {
  return Subgraph(frame, task).run(stop, task.output);
}

}  // namespace stepgraph::detail
