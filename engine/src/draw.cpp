#include <stepgraph/command.hpp>
#include <stepgraph/outline.hpp>

namespace stepgraph {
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

  std::string draw(const Outline& graph) && {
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

  [[nodiscard]] std::string label(const Outline& node) const {
    std::string text;
    for (const char c : node.name) text += notation_.escape(c);
    if (node.requires_approval) text += " (needs approval)";
    if (node.interrupt_before) text += " (pauses before)";
    if (node.interrupt_after) text += " (pauses after)";
    if (node.defer) text += " (deferred)";
    return text;
  }

  void add_graph(const Outline& graph, const std::string& prefix) {
    // Where edges meet and leave each node: a subgraph at its START and END.
    std::map<std::string_view, std::pair<std::string, std::string>> ports{{START, {"", prefix + "0"}},
                                                                          {END, {prefix + "end", ""}}};
    line(notation_.terminal, {prefix + "0", "START"});
    for (int number = 0; const Outline& node : graph.nodes) {
      const std::string id = concat(prefix, ++number);
      const bool is_group = !node.edges.empty();
      const bool gated = node.requires_approval || node.interrupt_before || node.interrupt_after;
      ports[node.name] = is_group ? std::pair(id + "_0", id + "_end") : std::pair(id, id);
      line(is_group ? notation_.open_group : gated ? notation_.gate : notation_.node, {id, label(node)});
      if (!is_group) continue;
      ++depth_;
      add_graph(node, id + '_');
      --depth_;
      line(notation_.close_group, {});
    }
    line(notation_.terminal, {prefix + "end", "END"});
    for (const auto& [source, target, kind] : graph.edges) {
      const std::string_view note = kind == EdgeKind::join        ? "join"
                                    : kind == EdgeKind::rejection ? "rejected"
                                                                  : "or any node";
      line(kind == EdgeKind::plain    ? notation_.solid
           : kind == EdgeKind::chosen ? notation_.dashed
                                      : notation_.labelled,
           {ports.at(source).second, ports.at(target).first, note});
    }
  }

  const Notation& notation_;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace

std::string draw(const Outline& graph, DrawFormat format) {
  return Drawing(format == DrawFormat::dot ? dot : mermaid).draw(graph);
}

}  // namespace stepgraph
