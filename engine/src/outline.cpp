#include "program.hpp"

namespace stepgraph::detail {
namespace {

void add_edges(const Graph& graph, const Node& node, std::vector<OutlineEdge>& edges) {
  const std::size_t before = edges.size();
  const auto add = [&](NodeId to, EdgeKind kind) { edges.push_back({node.name, std::string(graph.name(to)), kind}); };
  const auto choose = [&](const Choices& choices) {
    for (const NodeId to : choices.declared) add(to, EdgeKind::chosen);
    if (choices.any) add(end_node, EdgeKind::any_node);
  };
  for (const NodeId to : node.edges) add(to, EdgeKind::plain);
  for (const JoinId join : node.joins_out) add(graph.joins[join].target, EdgeKind::join);
  for (const Router& router : node.routers) choose(router.choices);
  choose(node.commands);
  if (node.edge_to_end || edges.size() == before) add(end_node, EdgeKind::plain);
  if (node.rejected_to) add(*node.rejected_to, EdgeKind::rejection);
}

void add_inside(const Graph& graph, Outline& outline) {
  for (const Node& node : graph.nodes) {
    add_edges(graph, node, outline.edges);
    if (&node == &graph.nodes[start_node]) continue;
    outline.nodes.push_back({node.name, node.requires_approval, node.interrupt_before, node.interrupt_after, node.defer,
                             node.editable, node.input->schema()});
    if (node.inner) add_inside(*node.inner, outline.nodes.back());
  }
}

}  // namespace

Outline outline(const Program& program) {
  Outline whole{.name = program.spec.name, .input_schema = program.spec.state->value->schema()};
  add_inside(*program.graph, whole);
  return whole;
}

}  // namespace stepgraph::detail
