#pragma once

#include <stepgraph/detail/engine.hpp>
#include <unordered_map>

#include "cache.hpp"

// A compiled graph: dense tables that a run reads and never changes.

namespace stepgraph::detail {

/// START is 0, and the other nodes follow in name order, so that sorting ids gives the order of tasks.
using NodeId = std::uint32_t;
using JoinId = std::uint32_t;
inline constexpr NodeId start_node = 0;
inline constexpr NodeId end_node = UINT32_MAX;

struct Graph;

/// The nodes that a router or a node's Commands may choose.
struct Choices {
  bool any = false;
  std::vector<NodeId> declared;  ///< Sorted.

  [[nodiscard]] bool allow(NodeId node) const {
    return any || node == end_node || std::ranges::binary_search(declared, node);
  }
};

struct Router {
  std::function<void(const void* state, RouteSink&)> route;
  Choices choices;
};

struct Node : NodeSpec {
  std::vector<NodeId> edges{};
  std::vector<Router> routers{};
  Choices commands{};
  std::optional<NodeId> rejected_to{};
  std::vector<JoinId> joins_out{};
  std::vector<JoinId> joins_in{};
  bool edge_to_end = false;
  std::unique_ptr<const Graph> inner{};
  std::unique_ptr<ResultCache> results{};
};

struct Join {
  std::vector<NodeId> sources;  ///< Sorted.
  NodeId target;
};

struct Graph {
  const StateType* state = nullptr;
  std::string path;  ///< Of the subgraph, with a closing slash; empty for the top graph.
  std::vector<Node> nodes;
  std::vector<Join> joins;
  std::unordered_map<std::string_view, NodeId> ids;
  bool pauses_before = false;
  bool pauses_after = false;

  /// Also knows START and END.
  [[nodiscard]] std::optional<NodeId> find(std::string_view name) const {
    const auto found = ids.find(name);
    return found == ids.end() ? std::nullopt : std::optional(found->second);
  }
  [[nodiscard]] std::string_view name(NodeId node) const {
    return node == end_node ? std::string_view(END) : nodes[node].name;
  }
  /// The node at a path through subgraphs, and its graph. Both are null if there is none.
  [[nodiscard]] std::pair<const Graph*, const Node*> locate(std::string_view route) const;
  [[nodiscard]] std::string path_of(NodeId node) const { return concat(path, name(node)); }
};

struct Program {
  GraphSpec spec;
  CompileOptions options;
  std::shared_ptr<const Graph> graph;
  std::vector<std::string> warnings;
};

struct Findings {
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

/// Finds unreachable nodes, and cycles with no way out.
void check_shape(const Graph& graph, Findings& findings);

/// Whether finishing `from` can make `to` a task.
[[nodiscard]] bool may_lead_to(const Graph& graph, NodeId from, NodeId to);

}  // namespace stepgraph::detail
