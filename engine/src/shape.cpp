#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/reverse_graph.hpp>

#include "program.hpp"

namespace stepgraph::detail {
namespace {

using Routes = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;

/// Calls `visit` with each declared successor of `node`. Returns whether it may also choose any other node.
template <class Visit>
bool for_each_successor(const Graph& graph, const Node& node, const Visit& visit) {
  bool any = node.commands.any;
  std::ranges::for_each(node.edges, visit);
  std::ranges::for_each(node.commands.declared, visit);
  for (const JoinId join : node.joins_out) visit(graph.joins[join].target);
  for (const Router& router : node.routers) {
    std::ranges::for_each(router.choices.declared, visit);
    any |= router.choices.any;
  }
  if (node.rejected_to) visit(*node.rejected_to);
  return any;
}

template <class Directed>
std::vector<boost::default_color_type> reached_from(const Directed& routes, std::size_t origin) {
  std::vector colors(boost::num_vertices(routes), boost::white_color);
  boost::depth_first_visit(routes, origin, boost::default_dfs_visitor(), colors.data());
  return colors;
}

}  // namespace

void check_shape(const Graph& graph, Findings& findings) {
  // Undeclared routes pass through one hub, which keeps the number of edges linear.
  const std::size_t count = graph.nodes.size();
  const std::size_t end = count;
  const std::size_t hub = count + 1;
  Routes routes(count + 2);
  for (std::size_t id = 0; id <= end; ++id) boost::add_edge(hub, id, routes);
  for (std::size_t id = 0; id < count; ++id) {
    const Node& node = graph.nodes[id];
    const auto add = [&](NodeId to) { boost::add_edge(id, to == end_node ? end : to, routes); };
    if (for_each_successor(graph, node, add)) boost::add_edge(id, hub, routes);
    if (id == start_node && boost::out_degree(id, routes) == 0 && !node.edge_to_end) {
      findings.errors.push_back(
          concat("nothing follows ", quote(graph.path_of(start_node)), "; add an edge from START"));
      return;
    }
    if (node.edge_to_end || boost::out_degree(id, routes) == 0) add(end_node);
  }

  const auto from_start = reached_from(routes, start_node);
  const auto to_end = reached_from(boost::make_reverse_graph(routes), end);
  std::vector<std::string> trapped;
  for (NodeId id = 1; id < count; ++id) {
    if (from_start[id] == boost::white_color) {
      findings.errors.push_back(concat("node ", quote(graph.path_of(id)), " cannot be reached from START"));
    } else if (to_end[id] == boost::white_color) {
      trapped.push_back(quote(graph.path_of(id)));
    }
  }
  if (trapped.empty()) return;
  findings.warnings.push_back(
      concat("no route leads from ", join(trapped), " to END, so only the recursion limit ends a run there"));
}

bool may_lead_to(const Graph& graph, NodeId from, NodeId to) {
  bool declared = false;
  return for_each_successor(graph, graph.nodes[from], [&](NodeId next) { declared |= next == to; }) || declared;
}

}  // namespace stepgraph::detail
