#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>

#include "program.hpp"

namespace stepgraph::detail {

using NodeIds = boost::container::small_vector<NodeId, 8>;

struct PendingSend {
  NodeId node;
  bool from_command;
  Box payload;
  /// Names the task after its payload, so that it keeps its identity when an edit sends it again. Set when stored.
  std::string key{};
};

/// What a graph has left to do, between two steps.
struct Frontier {
  NodeIds triggered{};  ///< Sorted. By an edge, a router or a Command.
  std::vector<PendingSend> sends{};
  boost::container::flat_set<NodeId> deferred{};
  boost::container::flat_map<JoinId, boost::container::flat_set<NodeId>> arrivals{};
  Writes input{};  ///< What START writes, while it is the one node triggered.

  /// The Commands of the latest step, which an edit keeps.
  std::vector<NodeId> commanded{};
  bool diverted = false;
};

/// The nodes of the next step, Sends aside, in task order. Pure.
void find_due_nodes(const Graph& graph, const Frontier& frontier, NodeIds& due);

/// Notes that `node` ran: it no longer waits, and the full joins that led to it are empty again.
void consume_triggers(const Graph& graph, Frontier& frontier, NodeId node);

[[nodiscard]] std::vector<UnfiredJoin> unfired_joins(const Graph& graph, const Frontier& frontier);

}  // namespace stepgraph::detail
