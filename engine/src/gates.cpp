#include "run.hpp"

namespace stepgraph::detail {

void open_request(Frame& frame, const Task& task, RequestKind kind, Json question, Json answer_schema,
                  std::optional<Duration> lifetime) {
  Request request{.node = frame.graph.path_of(task.node),
                  .task = frame.path_of(task),
                  .kind = kind,
                  .question = std::move(question),
                  .answer_schema = std::move(answer_schema)};
  if (!request.shows_only_its_question()) request.effects = frame.run.progress.done_effects(request.task);
  const Node& node = frame.node_of(task);
  if (kind == RequestKind::after) {
    request.task = concat(frame.task_prefix(), node.name);
    if (frame.inner != nullptr) request.shown = parse_json(encode(*frame.graph.state->value, frame.state));
  } else if (!request.shows_only_its_question() && (frame.inner != nullptr || task.send != nullptr)) {
    request.shown = parse_json(encode(*node.input, frame.input_of(task)));
  }
  frame.run.journal->open(std::move(request),
                          kind == RequestKind::in_doubt || lifetime ? lifetime : node.expires_after);
}

bool held_at_gate(Frame& frame) {
  const Journal& journal = *frame.run.journal;
  if (!frame.graph.pauses_before && !journal.has_open_requests()) return false;
  const bool passes = frame.resumed && frame.run.passes_interrupts;
  bool held = false;
  for (const Task& task : frame.tasks) {
    const Node& node = frame.node_of(task);
    const TaskMemory* memory = frame.memory_of(task);
    if (task.state == TaskState::finished || (memory != nullptr && memory->approved)) continue;
    // An open request holds its task even if a deploy has since taken the gate away.
    const std::string path = frame.path_of(task);
    if (journal.is_open(RequestKind::approval, path) || journal.is_open(RequestKind::before, path)) {
      held = true;
    } else if (node.requires_approval) {
      open_request(frame, task, RequestKind::approval);
      held = true;
    } else if (node.interrupt_before && (memory == nullptr || !memory->released)) {
      if (passes) {
        frame.run.note({path, NoteKind::released});
      } else {
        open_request(frame, task, RequestKind::before);
        held = true;
      }
    }
  }
  return held;
}

bool pauses_after(Frame& frame) {
  NodeIds due;
  find_due_nodes(frame.graph, frame.frontier, due);
  if (frame.inner == nullptr && due.empty() && frame.frontier.sends.empty()) return false;
  bool paused = false;
  for (const Task& task : frame.tasks) {
    if (!frame.node_of(task).interrupt_after) continue;
    open_request(frame, task, RequestKind::after);
    paused = true;
  }
  return paused;
}

bool held_after(const Frame& frame) {
  const Journal* journal = frame.run.journal;
  if (journal == nullptr || !journal->has_open_requests()) return false;
  return std::ranges::any_of(frame.graph.nodes, [&](const Node& node) {
    return journal->is_open(RequestKind::after, concat(frame.task_prefix(), node.name));
  });
}

bool held_in_doubt(Frame& frame, const Task& task, std::string_view cause) {
  const TaskMemory* memory = frame.memory_of(task);
  if (memory == nullptr) return false;
  const std::optional<Effect> effect = frame.run.progress.effect_in_doubt(frame.path_of(task));
  if (!effect && (!memory->started || memory->output)) return false;

  JsonObject question{{"cause", cause.empty() ? "the run ended before the outcome was recorded" : valid_utf8(cause)}};
  if (effect) {
    question["effect"] = effect->name;
    question["key"] = effect->key;
  }
  open_request(frame, task, RequestKind::in_doubt, std::move(question), effect ? effect->result : Json());
  return true;
}

}  // namespace stepgraph::detail
