#pragma once

#include "program.hpp"

namespace stepgraph::detail {

/// Reads what an earlier version of a graph stored as this version would have stored it.
class Upgrade {
 public:
  /// Throws `Errc::graph_mismatch` unless the declared migrations lead from `stored_version` to the graph's own.
  Upgrade(const Program& program, int stored_version);

  [[nodiscard]] bool needed() const { return !steps_.empty(); }
  /// Whether a function of the user's changes values of this type, in ways that renames do not describe.
  [[nodiscard]] bool transforms(const ValueType& type) const;
  /// `subgraph` is a `Graph::path`.
  [[nodiscard]] std::string node(std::string_view subgraph, std::string name) const;
  /// A path of nodes or tasks.
  [[nodiscard]] std::string path(std::string_view stored) const;
  /// Empty if the field was dropped.
  [[nodiscard]] std::string field(const StateType& type, std::string name) const;
  /// Changes `value` if it is a state of the top graph.
  void value(const ValueType& type, Json& value) const;

 private:
  const ValueType& state_;
  std::vector<const Migration*> steps_;
};

}  // namespace stepgraph::detail
