#include "session.hpp"

namespace stepgraph::detail {
namespace {

bool holds_approval(const Node& node) {
  return node.requires_approval || (node.inner && std::ranges::any_of(node.inner->nodes, holds_approval));
}

NodeId choose_writer(const Frame& frame, const std::string& as_node) {
  const std::vector<std::string>& last = frame.provenance.last;
  if (as_node.empty() && last.size() > 1) {
    throw frame.error(
        Errc::ambiguous_update, {},
        concat("the last step ran several tasks (", join(last), "); say which one the update is from with as_node"));
  }
  const Frontier& frontier = frame.frontier;
  if (as_node.empty() && frontier.diverted && frontier.commanded.empty() &&
      std::ranges::none_of(frontier.sends, &PendingSend::from_command)) {
    throw frame.error(
        Errc::ambiguous_update, {},
        concat(quote(join(last)), " did not run to its end; say which node the update is from with as_node"));
  }
  const std::string name = !as_node.empty() ? as_node : last.empty() ? START : last.front();
  const std::optional<NodeId> node = frame.graph.find(name);
  if (!node || *node == end_node)
    throw frame.error(Errc::unknown_node, {}, concat("the update is from ", quote(name), ", which is not a node"));
  if (!as_node.empty() && holds_approval(frame.graph.nodes[*node])) {
    throw frame.error(Errc::invalid_input, node, "requires approval, so an update cannot stand in for it");
  }
  return *node;
}

/// The last step's Command, which its node would not get to return again.
Targets commanded_targets(const Frame& frame) {
  Targets targets;
  for (const NodeId node : frame.frontier.commanded) targets.emplace_back(frame.graph.name(node));
  for (const PendingSend& send : frame.frontier.sends) {
    if (send.from_command) targets.emplace_back(frame.graph.name(send.node)).payload = send.payload;
  }
  return targets;
}

/// Keeps what the unfinished step achieved, and returns the paths of its finished tasks.
std::set<std::string> keep_finished_work(Frame& frame) {
  for (Write& write : frame.frontier.input) apply(frame, write);
  frame.frontier.input.clear();
  drop_conflicting_writes(frame);
  apply_finished(frame);
  std::set<std::string> finished;
  for (const Task& task : frame.tasks) {
    if (task.state != TaskState::finished) continue;
    finished.insert(frame.path_of(task));
    if (task.send == nullptr) consume_triggers(frame.graph, frame.frontier, task.node);
  }
  for (const Task& task : frame.tasks) {
    if (task.state == TaskState::finished) note_arrival(frame, task);
  }
  return finished;
}

/// An edit is not a step: what the last step diverted stays diverted, and the Sends that it keeps keep their names.
void reduce_edit(Frame& frame, bool inferred) {
  const bool diverted = frame.frontier.diverted;
  std::vector<std::string> keys;
  for (const PendingSend& send : frame.frontier.sends) {
    if (inferred && send.from_command) keys.push_back(send.key);
  }
  reduce(frame, !inferred);
  frame.frontier.diverted = diverted;
  for (std::size_t index = 0; index < keys.size(); ++index) frame.frontier.sends[index].key = keys[index];
}

}  // namespace

void update_state(const Program& program, const std::string& thread, Writes&& writes, const UpdateOptions& options,
                  Into into) {
  const RunOptions none;
  Session session(program, thread, none, into,
                  options.create ? Session::Access::change_or_create : Session::Access::change);
  session.refuse_if_in_doubt("edit");
  session.load(options.checkpoint);
  Frame& frame = session.frame();
  if (!session.exists()) session.journal().move_to({.step = -1});

  const bool inferred = options.as_node.empty();
  Task edit(choose_writer(frame, options.as_node), nullptr);
  edit.state = TaskState::finished;
  edit.output = {std::move(writes), inferred ? commanded_targets(frame) : Targets{}, false,
                 inferred && frame.frontier.diverted};
  frame.provenance.from = {std::string(frame.graph.name(edit.node))};

  std::set<std::string> finished = keep_finished_work(frame);
  frame.tasks.clear();
  frame.tasks.push_back(std::move(edit));
  reduce_edit(frame, inferred);

  // A finished task that the edit makes pending again is still in the same visit, and keeps its effects.
  name_sends(frame.graph, frame.frontier.sends);
  plan(frame);
  for (const Task& task : frame.tasks) finished.erase(frame.path_of(task));
  if (!inferred) finished.insert(options.as_node);
  for (const std::string& task : finished) frame.run.progress.end_visit(task);

  write_checkpoint(frame, Source::update);
  held_at_gate(frame);
  session.finish(frame.tasks.empty() ? Status::done : Status::paused);
}

}  // namespace stepgraph::detail
