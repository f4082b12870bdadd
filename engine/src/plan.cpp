#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

bool is_full(const Graph& graph, const std::pair<JoinId, boost::container::flat_set<NodeId>>& arrivals) {
  return arrivals.second.size() == graph.joins[arrivals.first].sources.size();
}

/// glibc gives a wide step's memory back to the kernel when the step ends, and the next faults it in again, unless it
/// has once freed a block of that size. This shows it one, without touching the pages.
[[gnu::noinline]] void keep_heap_for(std::size_t tasks) {
  constexpr std::size_t bytes_a_task = 1024;
  constexpr std::size_t most_tasks = 16'384;
  static std::atomic<std::size_t> widest = 0;
  if (tasks = std::min(tasks, most_tasks); tasks <= widest) return;
  widest = tasks;
  void* volatile block = ::operator new(tasks * bytes_a_task);
  ::operator delete(block);
}

}  // namespace

void find_due_nodes(const Graph& graph, const Frontier& frontier, NodeIds& due) {
  due.assign(frontier.triggered.begin(), frontier.triggered.end());
  const auto add_full_joins = [&](bool deferred) {
    for (const auto& arrivals : frontier.arrivals) {
      const NodeId target = graph.joins[arrivals.first].target;
      if (graph.nodes[target].defer == deferred && is_full(graph, arrivals)) due.push_back(target);
    }
  };
  add_full_joins(false);
  if (due.empty() && frontier.sends.empty()) {
    due.assign(frontier.deferred.begin(), frontier.deferred.end());
    add_full_joins(true);
  }
  std::ranges::sort(due);
  due.erase(std::unique(due.begin(), due.end()), due.end());
}

void consume_triggers(const Graph& graph, Frontier& frontier, NodeId node) {
  frontier.deferred.erase(node);
  for (const JoinId join : graph.nodes[node].joins_in) {
    const auto arrivals = frontier.arrivals.find(join);
    if (arrivals != frontier.arrivals.end() && is_full(graph, *arrivals)) frontier.arrivals.erase(arrivals);
  }
}

std::vector<UnfiredJoin> unfired_joins(const Graph& graph, const Frontier& frontier) {
  std::vector<UnfiredJoin> unfired;
  for (const auto& arrivals : frontier.arrivals) {
    if (is_full(graph, arrivals)) continue;
    const Join& join = graph.joins[arrivals.first];
    unfired.push_back({graph.path_of(join.target), {}});
    for (const NodeId source : join.sources) {
      if (!arrivals.second.contains(source)) unfired.back().missing.push_back(graph.path_of(source));
    }
  }
  return unfired;
}

void plan(Frame& frame) {
  Frontier& frontier = frame.frontier;
  const bool nothing_waits = frontier.arrivals.empty() && frontier.deferred.empty();
  // One task after another is the commonest case, so it reuses the task.
  if (nothing_waits && frame.tasks.size() == 1 && frontier.triggered.size() == 1 && frontier.sends.empty()) {
    return frame.tasks.front().reuse_for(frontier.triggered.front());
  }
  NodeIds due;
  if (!nothing_waits) find_due_nodes(frame.graph, frontier, due);
  const NodeIds& nodes = nothing_waits ? frontier.triggered : due;

  if (frontier.sends.size() > 128) keep_heap_for(frontier.sends.size());
  frame.tasks.clear();
  frame.tasks.reserve(nodes.size() + frontier.sends.size());
  for (const NodeId node : nodes) frame.tasks.emplace_back(node, nullptr);
  for (PendingSend& send : frontier.sends) frame.tasks.emplace_back(send.node, &send);
}

void restore_tasks(Frame& frame) {
  const Program& program = frame.run.program;
  for (Task& task : frame.tasks) {
    const TaskMemory* memory = task.state == TaskState::pending ? frame.memory_of(task) : nullptr;
    if (memory == nullptr) continue;
    if (memory->payload && task.send != nullptr) {
      task.send->payload =
          Decoder(program, frame.graph, memory->payload->graph_version).payload(task.node, memory->payload->value);
    }
    if (!memory->output) continue;
    const auto& [stored, version] = *memory->output;
    const Graph& addressed = stored.to_parent && frame.inner != nullptr ? frame.inner->parent.graph : frame.graph;
    task.output = {Decoder(program, frame.graph, version).writes(stored.writes),
                   Decoder(program, addressed, version).targets(stored), stored.to_parent && frame.inner != nullptr,
                   stored.diverted};
    task.state = TaskState::finished;
    task.saved = true;
  }
}

}  // namespace stepgraph::detail
