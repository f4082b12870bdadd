#include "program.hpp"

namespace stepgraph::detail {
namespace {

/// The few things that differ between the two drawing languages. `{0}`, `{1}` and `{2}` are filled in.
struct Notation {
  std::string_view header, footer, terminal, node, gate, open_group, close_group, solid, dashed, labelled;
  std::string (*escape)(char);
};

constexpr Notation mermaid{
    .header = "flowchart TD\n",
    .footer = "",
    .terminal = R"({0}(["{1}"]))",
    .node = R"({0}["{1}"])",
    .gate = R"({0}{{"{1}"}})",
    .open_group = R"(subgraph {0}_group ["{1}"])",
    .close_group = "end",
    .solid = "{0} --> {1}",
    .dashed = "{0} -.-> {1}",
    .labelled = "{0} -. {2} .-> {1}",
    .escape =
        [](char c) {
          return std::string_view("\"<>&`#\n\r").find(c) == std::string_view::npos ? std::string{c}
                                                                                   : concat('#', int{c}, ';');
        },
};

constexpr Notation dot{
    .header = "digraph {\n",
    .footer = "}\n",
    .terminal = R"({0} [label="{1}", shape=oval];)",
    .node = R"({0} [label="{1}", shape=box];)",
    .gate = R"({0} [label="{1}", shape=hexagon];)",
    .open_group = R"(subgraph cluster_{0} { label="{1}";)",
    .close_group = "}",
    .solid = "{0} -> {1};",
    .dashed = "{0} -> {1} [style=dashed];",
    .labelled = R"({0} -> {1} [style=dashed, label="{2}"];)",
    .escape = [](char c) { return c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c}; },
};

class Drawing {
 public:
  explicit Drawing(const Notation& notation) : notation_(notation), text_(notation.header) {}

  std::string draw(const Graph& graph) && {
    add_graph(graph, "n");
    return text_.append(notation_.footer);
  }

 private:
  void line(std::string_view pattern, const std::array<std::string_view, 3>& parts) {
    text_.append(2 * depth_, ' ');
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      const bool slot = pattern[at] == '{' && at + 2 < pattern.size() && pattern[at + 2] == '}';
      text_ += slot ? parts.at(static_cast<std::size_t>(pattern[at + 1] - '0')) : pattern.substr(at, 1);
      if (slot) at += 2;
    }
    text_ += '\n';
  }

  [[nodiscard]] std::string label(const Node& node) const {
    std::string text;
    for (const char c : node.name) text += notation_.escape(c);
    if (node.requires_approval) text += " (needs approval)";
    if (node.interrupt_before) text += " (pauses before)";
    if (node.interrupt_after) text += " (pauses after)";
    if (node.defer) text += " (deferred)";
    return text;
  }

  /// Edges meet a subgraph at its START and leave it from its END.
  static std::string port(const Graph& graph, const std::string& prefix, NodeId node, bool leaving) {
    if (node == end_node) return prefix + "end";
    if (!graph.nodes[node].inner) return concat(prefix, node);
    return concat(prefix, node, leaving ? "_end" : "_0");
  }

  void add_graph(const Graph& graph, const std::string& prefix) {
    line(notation_.terminal, {prefix + "0", "START"});
    for (NodeId id = 1; id < graph.nodes.size(); ++id) {
      const Node& node = graph.nodes[id];
      const bool gated = node.requires_approval || node.interrupt_before || node.interrupt_after;
      line(node.inner ? notation_.open_group
           : gated    ? notation_.gate
                      : notation_.node,
           {concat(prefix, id), label(node)});
      if (!node.inner) continue;
      ++depth_;
      add_graph(*node.inner, concat(prefix, id, '_'));
      --depth_;
      line(notation_.close_group, {});
    }
    line(notation_.terminal, {prefix + "end", "END"});
    for (NodeId id = 0; id < graph.nodes.size(); ++id) add_edges(graph, prefix, id);
  }

  void add_edges(const Graph& graph, const std::string& prefix, NodeId id) {
    const Node& node = graph.nodes[id];
    const std::size_t size_before = text_.size();
    const auto edge = [&](std::string_view pattern, NodeId to, std::string_view note = {}) {
      line(pattern, {port(graph, prefix, id, true), port(graph, prefix, to, false), note});
    };
    const auto choose = [&](const Choices& choices) {
      for (const NodeId to : choices.declared) edge(notation_.dashed, to);
      if (choices.any) edge(notation_.labelled, end_node, "or any node");
    };
    for (const NodeId to : node.edges) edge(notation_.solid, to);
    for (const JoinId join : node.joins_out) edge(notation_.labelled, graph.joins[join].target, "join");
    for (const Router& router : node.routers) choose(router.choices);
    choose(node.commands);
    if (node.edge_to_end || text_.size() == size_before) edge(notation_.solid, end_node);
    if (node.rejected_to) edge(notation_.labelled, *node.rejected_to, "rejected");
  }

  const Notation& notation_;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace

std::string draw(const Program& program, DrawFormat format) {
  return Drawing(format == DrawFormat::dot ? dot : mermaid).draw(*program.graph);
}

}  // namespace stepgraph::detail
