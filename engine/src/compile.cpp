#include <algorithm>

#include "program.hpp"

namespace stepgraph::detail {
namespace {

template <class T>
void sort_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

bool returns_commands(const NodeSpec& node) {
  return node.returns_commands || node.on_error ||
         (node.subgraph && std::ranges::any_of(node.subgraph->graph->nodes, returns_commands));
}

/// Lowers one graph, and through further `Lowering`s its subgraphs, collecting every problem on the way.
class Lowering {
 public:
  Lowering(const GraphSpec& spec, std::string path, const CompileOptions& options, Findings& findings)
      : spec_(spec), options_(options), findings_(findings) {
    graph_->state = spec.state;
    graph_->path = std::move(path);
  }

  std::unique_ptr<Graph> lower() && {
    add_nodes();
    if (graph_->path.empty()) add_interrupts();
    for (const EdgeSpec& edge : spec_.edges) add_edge(edge);
    for (const RouterSpec& router : spec_.routers) add_router(router);
    for (Node& node : graph_->nodes) {
      finish_node(node);
      check_options(node);
    }
    check_shape(*graph_, findings_);
    return std::move(graph_);
  }

 private:
  [[nodiscard]] std::string named(std::string_view name) const { return quote(concat(graph_->path, name)); }

  void require(bool holds, std::string_view node, std::string_view problem) {
    if (!holds) findings_.errors.push_back(concat("node ", named(node), ' ', problem));
  }

  /// The node of this name. `barred` is whichever of START and END makes no sense in `place`.
  std::optional<NodeId> resolve(std::string_view name, NodeId barred, std::string_view place) {
    const std::optional<NodeId> node = graph_->find(name);
    if (node && *node != barred) return node;
    findings_.errors.push_back(
        concat(place, " names ", named(name), node ? ", which cannot stand there" : ", which is not a node"));
    return std::nullopt;
  }

  Choices resolve_all(const std::vector<std::string>& names, bool any, std::string_view place) {
    Choices choices{any, {}};
    for (const std::string& name : names) {
      if (const auto node = resolve(name, start_node, place)) choices.declared.push_back(*node);
    }
    sort_unique(choices.declared);
    return choices;
  }

  void add_nodes() {
    std::vector<const NodeSpec*> by_name;
    for (const NodeSpec& node : spec_.nodes) by_name.push_back(&node);
    std::ranges::sort(by_name, {}, &NodeSpec::name);

    graph_->nodes.reserve(by_name.size() + 1);  // `ids` points at the names, so they must not move.
    graph_->nodes.push_back({NodeSpec{.name = START, .input = spec_.state->value}});
    graph_->ids = {{START, start_node}, {END, end_node}};
    for (const NodeSpec* node : by_name) {
      const std::string& name = node->name;
      require(!name.empty() && name.find_first_of("/#@") == std::string::npos && valid_utf8(name) == name, name,
              "needs a name that is text without any of / # @");
      const bool is_new = !graph_->ids.contains(name);
      require(is_new, name, name == START || name == END ? "has a reserved name" : "is declared twice");
      if (!is_new) continue;
      graph_->nodes.push_back({*node});
      graph_->ids.emplace(graph_->nodes.back().name, static_cast<NodeId>(graph_->nodes.size() - 1));
    }
  }

  void add_interrupts() {
    const auto mark = [&](const std::vector<std::string>& names, bool Node::* flag, std::string_view place) {
      for (const NodeId node : resolve_all(names, false, place).declared) {
        require(node != end_node, END, "cannot be interrupted");
        if (node != end_node) graph_->nodes[node].*flag = true;
      }
    };
    mark(options_.interrupt_before, &Node::interrupt_before, "interrupt_before");
    mark(options_.interrupt_after, &Node::interrupt_after, "interrupt_after");
  }

  void add_edge(const EdgeSpec& edge) {
    const std::string place =
        concat(edge.join ? "the join of " : "the edge from ", quote(join(edge.from)), " to ", quote(edge.to));
    std::vector<NodeId> sources;
    for (const std::string& name : edge.from) {
      if (const auto source = resolve(name, end_node, place)) sources.push_back(*source);
    }
    sort_unique(sources);
    if (edge.from.empty()) findings_.errors.push_back(concat(place, " has no sources"));
    const std::optional<NodeId> target = resolve(edge.to, start_node, place);
    if (!target || sources.empty()) return;

    if (*target == end_node) {
      for (const NodeId source : sources) graph_->nodes[source].edge_to_end = true;
    } else if (edge.join) {
      add_join({std::move(sources), *target});
    } else {
      graph_->nodes[sources.front()].edges.push_back(*target);
    }
  }

  void add_join(Join added) {
    std::vector<JoinId>& joins_in = graph_->nodes[added.target].joins_in;
    if (std::ranges::any_of(joins_in, [&](JoinId id) { return graph_->joins[id].sources == added.sources; })) return;
    const auto id = static_cast<JoinId>(graph_->joins.size());
    joins_in.push_back(id);
    for (const NodeId source : added.sources) graph_->nodes[source].joins_out.push_back(id);
    graph_->joins.push_back(std::move(added));
  }

  void add_router(const RouterSpec& router) {
    const std::string place = concat("the conditional edge from ", named(router.from));
    Choices choices = resolve_all(router.destinations, router.destinations.empty(), place);
    if (const auto source = resolve(router.from, end_node, place)) {
      graph_->nodes[*source].routers.push_back({router.route, std::move(choices)});
    }
  }

  void finish_node(Node& node) {
    sort_unique(node.edges);
    const std::string place = concat("an option of ", named(node.name));
    node.commands = resolve_all(node.destinations, node.destinations.empty() && returns_commands(node), place);
    if (!node.on_reject.empty()) node.rejected_to = resolve(node.on_reject, start_node, place);
    if (node.cache) node.results = std::make_unique<ResultCache>(*node.cache, *spec_.state);
    if (node.subgraph) {
      node.inner = Lowering(*node.subgraph->graph, concat(graph_->path, node.name, '/'), options_, findings_).lower();
    }
    graph_->pauses_before |= node.requires_approval || node.interrupt_before;
    graph_->pauses_after |= node.interrupt_after;
  }

  void check_options(const Node& node) {
    const bool pauses = node.requires_approval || node.interrupt_before || node.interrupt_after;
    require(!pauses || options_.checkpointer, node.name,
            "pauses the run, which needs a checkpointer in CompileOptions");
    require(!node.cache || !node.requires_approval, node.name, "requires approval, so it cannot be cached");
    require(!node.cache_key || node.cache, node.name, "has a cache_key but no cache");
    require(!(node.cache_key || node.validate_edit) || *node.input == *spec_.state->value, node.name,
            "reads a payload, so it cannot have a cache_key or validate_edit");
    require(!node.retry.retry_on || node.retry.max_attempts > 1, node.name,
            "has retry_on, but only one of max_attempts");
    require(node.retry.max_attempts >= 1 && node.retry.backoff >= 1, node.name,
            "needs max_attempts and backoff of at least 1");
    require(!node.timeout || *node.timeout > Duration::zero(), node.name, "needs a timeout above zero");
    require(!node.subgraph || !node.subgraph->graph->prepare, node.name, "is a subgraph, so it cannot use set_prepare");
    if (node.editable.empty()) return;
    require(node.requires_approval || node.interrupt_before, node.name,
            "has editable fields, but nothing pauses before it; set requires_approval");
    const Json* fields = node.input->schema().if_contains("properties");
    for (const std::string& field : node.editable) {
      require(fields != nullptr && fields->as_object().contains(field), node.name,
              concat("lists ", quote(field), " as editable, but its input has no such field"));
    }
  }

  const GraphSpec& spec_;
  const CompileOptions& options_;
  Findings& findings_;
  std::unique_ptr<Graph> graph_ = std::make_unique<Graph>();
};

/// Only the newest migration leads to this graph's own names.
void check_migration(const Migration& migration, const Graph& graph, Findings& findings) {
  for (const auto& [old_path, name] : migration.nodes) {
    const std::string path = old_path.substr(0, old_path.rfind('/') + 1) + name;
    if (graph.locate(path).second == nullptr)
      findings.errors.push_back(
          concat("a migration renames ", quote(old_path), " to ", quote(path), ", which is not a node"));
  }
  const std::span<const FieldType> fields = graph.state->fields;
  for (const auto& [old_name, name] : migration.fields) {
    if (!name.empty() && std::ranges::find(fields, name, &FieldType::name) == fields.end())
      findings.errors.push_back(concat("a migration renames ", quote(old_name), " to ", quote(name),
                                       ", which is not a field of the state; change nested fields in its `state`"));
  }
}

}  // namespace

std::shared_ptr<const Program> compile(const GraphSpec& spec, CompileOptions options) {
  Findings findings;
  if (spec.name.empty() || valid_utf8(spec.name) != spec.name) findings.errors.emplace_back("the graph needs a name");
  for (const auto& [from, migration] : spec.migrations) {
    if (from < spec.version) continue;
    findings.errors.push_back(
        concat("a migration starts from version ", from, ", but the graph is at version ", spec.version));
  }
  std::shared_ptr<const Graph> graph = Lowering(spec, "", options, findings).lower();
  if (const auto newest = spec.migrations.find(spec.version - 1); newest != spec.migrations.end())
    check_migration(newest->second, *graph, findings);
  if (!findings.errors.empty()) {
    throw Error(Errc::invalid_graph,
                concat("graph ", quote(spec.name), " cannot be compiled:\n  ", join(findings.errors, "\n  ")));
  }
  // The tables now hold the nodes and edges.
  GraphSpec rest{.name = spec.name,
                 .version = spec.version,
                 .state = spec.state,
                 .description = spec.description,
                 .input_fields = spec.input_fields,
                 .prepare = spec.prepare,
                 .migrations = spec.migrations};
  return std::make_shared<Program>(
      Program{std::move(rest), std::move(options), std::move(graph), std::move(findings.warnings)});
}

std::shared_ptr<const Program> rebind(const Program& program, std::shared_ptr<Checkpointer> checkpointer,
                                      std::shared_ptr<Store> store) {
  if (!checkpointer) throw Error(Errc::invalid_input, "with_storage needs a checkpointer");
  auto copy = std::make_shared<Program>(program);
  copy->options.checkpointer = std::move(checkpointer);
  if (store) copy->options.store = std::move(store);
  return copy;
}

std::pair<const Graph*, const Node*> Graph::locate(std::string_view route) const {
  const std::string_view first = route.substr(0, route.find('/'));
  const std::optional<NodeId> id = find(first);
  if (!id || *id == end_node || *id == start_node || (first != route && !nodes[*id].inner)) return {};
  return first == route ? std::pair(this, &nodes[*id]) : nodes[*id].inner->locate(route.substr(first.size() + 1));
}

std::shared_ptr<const Program> isolate(const Program& program, std::string_view path) {
  const auto [graph, node] = program.graph->locate(path);
  if (node == nullptr || *node->input != *graph->state->value)
    throw Error(Errc::invalid_input,
                concat("graph ", quote(program.spec.name), " has no node ", quote(path), " that reads the state"));
  NodeSpec alone = *node;  // NOLINT(cppcoreguidelines-slicing)
  alone.destinations.clear();
  alone.on_reject.clear();
  alone.on_error = nullptr;
  alone.returns_commands = false;
  if (alone.body) {
    alone.body = [body = alone.body](const void* input, Context& context, Output& output) {
      body(input, context, output);
      output.go_to.clear();
      output.to_parent = false;
    };
  }
  CompileOptions options = program.options;
  options.interrupt_before = options.interrupt_after = {};
  return compile({.name = concat(program.spec.name, '/', path),
                  .version = program.spec.version,
                  .state = graph->state,
                  .nodes = {alone},
                  .edges = {{{START}, alone.name, false}}},
                 std::move(options));
}

const GraphSpec& spec_of(const Program& program) { return program.spec; }
const CompileOptions& options_of(const Program& program) { return program.options; }
const std::vector<std::string>& warnings_of(const Program& program) { return program.warnings; }

}  // namespace stepgraph::detail
