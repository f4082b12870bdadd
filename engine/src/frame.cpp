#include "subgraph.hpp"

namespace stepgraph::detail {

Run::Run(const Program& compiled, const RunOptions& given, const std::string& name)
    : program(compiled), options(given), thread(name), modes(given.on_event ? static_cast<unsigned>(given.stream) : 0) {
  if (options.recursion_limit < 1 || options.max_concurrency < 1) {
    throw Error(Errc::invalid_input, "recursion_limit and max_concurrency must be at least 1");
  }
  if (options.deadline) deadline.emplace(options.stop, *options.deadline);
}

void Run::emit(const Event& event) {
  const std::lock_guard lock(listening);
  if (listener_failure) return;
  try {
    options.on_event(event);
  } catch (...) {
    // Not thrown into the node that emitted: its work stands, and the run stops before the next step.
    listener_failure = std::current_exception();
  }
}

void Run::note(const Note& fact) {
  if (journal != nullptr) journal->add_note(fact);
  progress.apply(fact, program.spec.version);
}

std::string_view Frame::task_prefix() const { return inner != nullptr ? std::string_view(inner->prefix) : ""; }

bool Frame::is_guarded(const Node& node) const {
  if (node.safe_to_repeat) return false;
  return node.requires_approval || (inner != nullptr && inner->parent.is_guarded(inner->parent.node_of(inner->task)));
}

std::string Frame::path_of(const Task& task) const {
  std::string path = concat(task_prefix(), graph.name(task.node));
  if (task.send != nullptr) {
    (path += '#') += task.send->key.empty() ? std::to_string(&task - tasks.data()) : task.send->key;
  }
  if (inner != nullptr && inner->visits[task.node] > 0) path += concat('@', inner->visits[task.node] + 1);
  return path;
}

const TaskMemory* Frame::memory_of(const Task& task) const {
  return run.progress.empty() ? nullptr : run.progress.find(path_of(task));
}

Event Frame::event(StreamMode mode, std::string_view node, Json data) const {
  const std::string_view path = graph.path;
  return {
      .mode = mode, .subgraph = path.substr(0, path.size() - 1), .node = node, .step = step, .data = std::move(data)};
}

Error Frame::error(Errc code, std::optional<NodeId> node, std::string_view problem, std::exception_ptr cause) const {
  std::string path = node ? graph.path_of(*node) : graph.path.substr(0, graph.path.size() - 1);
  const std::string place = concat(run.thread.empty() ? "" : concat("thread ", quote(run.thread), ", "), "step ", step,
                                   path.empty() ? "" : concat(", node ", quote(path)));
  return {code, concat(place, ": ", problem), {run.thread, std::move(path), std::move(cause)}};
}

}  // namespace stepgraph::detail

stepgraph::Json stepgraph::Event::values_as_json() const {
  return state == nullptr ? Json() : parse_json(detail::encode(*state_type->value, state));
}
