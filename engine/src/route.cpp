#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

/// Finds the nodes that a router or a Command names, and refuses those that it may not.
struct Chooser {
  const Frame& frame;
  NodeId chooser;
  const Graph& graph;
  const Choices& choices;

  [[nodiscard]] NodeId resolve(std::string_view name) const {
    // A few comparisons beat a hash, and most choices are between a few nodes.
    const bool few = (choices.any ? graph.nodes.size() : choices.declared.size()) <= 4;
    if (few && choices.any) {
      for (NodeId node = 1; node < graph.nodes.size(); ++node) {
        if (graph.nodes[node].name == name) return node;
      }
    } else if (few) {
      for (const NodeId node : choices.declared) {
        if (graph.name(node) == name) return node;
      }
    }
    const std::optional<NodeId> node = graph.find(name);
    if (!node || *node == start_node) refuse(name, "is not a node");
    if (!choices.allow(*node)) refuse(name, "is not among its declared destinations");
    return *node;
  }

  [[nodiscard]] NodeId resolve_target(const Target& target) const {
    const NodeId node = resolve(target.node);
    if (target.payload && node == end_node) refuse(END, "cannot be sent a payload");
    if (target.payload && target.payload.type() != *graph.nodes[node].input) {
      refuse(target.node, "takes another type than the Send's payload");
    }
    return node;
  }

  [[noreturn, gnu::noinline]] void refuse(std::string_view name, std::string_view problem) const {
    throw frame.error(Errc::unknown_node, chooser, concat("routes to ", quote(name), ", which ", problem));
  }
};

[[noreturn, gnu::noinline]] void refuse_without_payload(const Frame& frame, NodeId from, const Node& node) {
  throw frame.error(Errc::unknown_node, from,
                    concat("leads to ", quote(node.name), ", which takes a payload and so needs a Send"));
}

[[gnu::always_inline]] inline void trigger(Frame& frame, NodeId from, NodeId to) {
  if (to == end_node) return;
  const Node& node = frame.graph.nodes[to];
  if (*node.input != *frame.graph.state->value) {
    refuse_without_payload(frame, from, node);
  }
  if (node.defer) {
    frame.frontier.deferred.insert(to);
  } else if (frame.frontier.triggered.empty() || frame.frontier.triggered.back() != to) {
    frame.frontier.triggered.push_back(to);
  }
}

class Successors final : public RouteSink {
 public:
  Successors(Frame& frame, NodeId from, const Choices& choices, bool commanded)
      : frame_(frame), chooser_{frame, from, frame.graph, choices}, commanded_(commanded) {}

  void go(std::string_view name) override {
    const NodeId node = chooser_.resolve(name);
    trigger(frame_, chooser_.chooser, node);
    if (commanded_ && node != end_node) frame_.frontier.commanded.push_back(node);
  }

  void go(Target&& target) override {
    if (!target.payload) return go(std::string_view(target.node));
    std::vector<PendingSend>& sends = frame_.frontier.sends;
    if (const std::size_t limit = frame_.run.program.options.limits.tasks_in_step; sends.size() == limit) {
      throw Error(Errc::limit_exceeded, concat("sends more than the limit of ", limit,
                                               " tasks into one step; send batches or raise Limits::tasks_in_step"));
    }
    sends.push_back({chooser_.resolve_target(target), commanded_, std::move(target.payload)});
  }

  void expect_sends(std::size_t count) override {
    if (frame_.frontier.sends.empty() && count > 2) frame_.frontier.sends.reserve(count);
  }

 private:
  Frame& frame_;
  Chooser chooser_;
  bool commanded_;
};

const Choices anywhere{true, {}};

}  // namespace

void check_command(const Frame& frame, const Task& task) {
  const Frame* addressed = &frame;
  const Node* sender = &frame.node_of(task);
  if (task.output.to_parent) {
    if (frame.inner == nullptr)
      throw frame.error(Errc::unknown_node, task.node, "returned a Command to the parent, but this is the top graph");
    addressed = &frame.inner->parent;
    sender = &addressed->node_of(frame.inner->task);
  }
  const Chooser chooser{frame, task.node, addressed->graph, sender->commands};
  for (const Target& target : task.output.go_to) (void)chooser.resolve_target(target);
}

void note_arrival(Frame& frame, const Task& task) {
  if (task.output.diverted) return;
  for (const JoinId join : frame.node_of(task).joins_out) frame.frontier.arrivals[join].insert(task.node);
}

void route(Frame& frame, Task& task) {
  const Node& node = frame.node_of(task);
  if (!task.output.go_to.empty()) {
    Successors commanded(frame, task.node, anywhere, true);
    for (Target& target : task.output.go_to) commanded.go(std::move(target));
  }
  frame.frontier.diverted = task.output.diverted;
  if (task.output.diverted) return;

  for (const NodeId to : node.edges) trigger(frame, task.node, to);
  if (!node.joins_out.empty()) note_arrival(frame, task);
  for (const Router& router : node.routers) {
    Successors routed(frame, task.node, router.choices, false);
    router.route(frame.state, routed);
  }
}

}  // namespace stepgraph::detail
