#pragma once

#include <stepgraph/codec.hpp>

namespace stepgraph {

enum class EdgeKind {
  plain,
  join,
  chosen,    ///< By a router or a Command.
  any_node,  ///< A router or Command that does not declare where it leads. It is drawn to END.
  rejection,
};
BOOST_DESCRIBE_ENUM(EdgeKind, plain, join, chosen, any_node, rejection)

struct OutlineEdge {
  std::string source{};
  std::string target{};
  EdgeKind kind = EdgeKind::plain;
};
BOOST_DESCRIBE_STRUCT(OutlineEdge, (), (source, target, kind))

/// A node, for programs that show a graph. A graph is a node with nodes inside, which START and END are not among.
struct Outline {
  std::string name{};
  bool requires_approval = false;
  bool interrupt_before = false;
  bool interrupt_after = false;
  bool defer = false;
  std::vector<std::string> editable{};
  Json input_schema{};  ///< Of the state or payload that it reads.
  std::vector<Outline> nodes{};
  std::vector<OutlineEdge> edges{};
};

enum class DrawFormat { mermaid, dot };

[[nodiscard]] std::string draw(const Outline& graph, DrawFormat format);

}  // namespace stepgraph
