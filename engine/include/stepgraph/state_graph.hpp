#pragma once

#include <stepgraph/compiled_graph.hpp>
#include <stepgraph/detail/adapters.hpp>

namespace stepgraph {

/// Declares a graph over the state `S`. Nothing is checked until `compile`, which reports every problem at once.
template <class S>
class StateGraph {
 public:
  using State = S;

  /// Each stored thread remembers the name and version of its graph.
  explicit StateGraph(const std::string& name, int version = 1)
      : spec_{.name = name, .version = version, .state = &detail::state_type<S>()} {}

  /// `fn` takes the state, or the payload of a `Send`, and optionally a `Context&`. It returns an `Update`, a
  /// `Command` or nothing. Several threads may call it at once.
  template <class Fn>
  StateGraph& add_node(std::string name, Fn fn, NodeOptions<S> options = {}) {
    detail::set_body<S>(add(std::move(name), std::move(options)), std::move(fn));
    return *this;
  }

  /// A subgraph on the same state. Its own writes, and only those, become the node's writes.
  StateGraph& add_subgraph(std::string name, const StateGraph& graph, NodeOptions<S> options = {}) {
    add(std::move(name), std::move(options)).subgraph = {std::make_shared<detail::GraphSpec>(graph.spec_), {}, {}};
    return *this;
  }

  /// A subgraph with a state of its own. `in` turns this graph's state, or a `Send` payload, into the subgraph's
  /// input, and `out` turns the subgraph's final state into this node's update.
  template <class Inner, class In>
  StateGraph& add_subgraph(std::string name, const StateGraph<Inner>& graph, In in,
                           std::type_identity_t<std::function<Update<S>(const Inner&)>> out,
                           NodeOptions<S> options = {}) {
    using Input = typename detail::NodeInput<In, S>::type;
    static_assert(std::is_invocable_r_v<Update<Inner>, const In&, const Input&>,
                  "the mapping into a subgraph returns an Update of the subgraph's state");
    detail::NodeSpec& node = add(std::move(name), std::move(options));
    node.input = &detail::value_type<Input>();
    node.subgraph = {std::make_shared<detail::GraphSpec>(graph.spec_),
                     [in = std::move(in)](const void* input) -> detail::Writes {
                       return in(*static_cast<const Input*>(input)).release();
                     },
                     [out = std::move(out)](const void* inner) -> detail::Writes {
                       return out(*static_cast<const Inner*>(inner)).release();
                     }};
    return *this;
  }

  StateGraph& add_edge(std::string from, std::string to) {
    spec_.edges.push_back({{std::move(from)}, std::move(to), false});
    return *this;
  }

  /// Runs `to` once all of `from` have finished, in whichever steps. LangGraph's `add_edge([a, b], c)`.
  StateGraph& add_join(std::vector<std::string> from, std::string to) {
    spec_.edges.push_back({std::move(from), std::move(to), true});
    return *this;
  }

  /// After `from`, `router` sees the state with that task's writes and returns a node's name, `END`, a `Send`, or a
  /// list of them. With `destinations`, `compile` can check the routes and the router may choose no other node.
  template <class Router>
  StateGraph& add_conditional_edges(std::string from, Router router, std::vector<std::string> destinations = {}) {
    static_assert(std::invocable<const Router&, const S&>, "a router takes (const State&)");
    auto route = [router = std::move(router)](const void* state, detail::RouteSink& sink) {
      auto choice = router(*static_cast<const S*>(state));
      detail::follow(std::move(choice), sink);
    };
    spec_.routers.push_back({std::move(from), std::move(route), std::move(destinations)});
    return *this;
  }

  /// Adds to the fields that the command line and the server may set. Without this call they may set any.
  template <class... F>
  StateGraph& add_input(F S::*... fields) {
    (spec_.input_fields.push_back(detail::field_index(fields)), ...);
    return *this;
  }

  /// `prepare` sees the state with each new input applied, before anything is stored, and its update joins that input.
  /// If it throws, the call is refused and the thread stays as it was: the place to check input and to read files.
  /// Input that it replaces is never stored.
  StateGraph& set_prepare(std::function<Update<S>(const S&, const Intake&)> prepare) {
    spec_.prepare = [prepare = std::move(prepare)](const void* state, const Intake& intake) -> detail::Writes {
      return prepare(*static_cast<const S*>(state), intake).release();
    };
    return *this;
  }

  StateGraph& set_description(std::string text) {
    spec_.description = std::move(text);
    return *this;
  }

  /// Lets this graph continue threads of `from_version`, given a migration from each later version too.
  StateGraph& add_migration(int from_version, Migration migration = {}) {
    spec_.migrations[from_version] = std::move(migration);
    return *this;
  }

  /// Throws `Errc::invalid_graph`.
  [[nodiscard]] CompiledGraph<S> compile(CompileOptions options = {}) const {
    return CompiledGraph<S>(detail::compile(spec_, std::move(options)));
  }

 private:
  template <class>
  friend class StateGraph;

  detail::NodeSpec& add(std::string name, NodeOptions<S> options) {
    return spec_.nodes.emplace_back(detail::node_spec(std::move(name), std::move(options)));
  }

  detail::GraphSpec spec_;
};

}  // namespace stepgraph
