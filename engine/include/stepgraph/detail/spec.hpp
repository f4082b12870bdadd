#pragma once

#include <stepgraph/context.hpp>
#include <stepgraph/options.hpp>

// A graph as it was declared, with its types erased. `compile` checks it and lowers it to tables.

namespace stepgraph::detail {

/// What a task returned.
struct Output {
  Writes writes;
  Targets go_to;
  bool to_parent = false;
  bool diverted = false;  ///< `go_to` replaces the node's edges: the task was rejected, or its error was handled.
};

/// Receives a router's choices.
class RouteSink {
 public:
  virtual void go(std::string_view node) = 0;
  virtual void go(Target&& target) = 0;
  virtual void expect_sends(std::size_t count) = 0;

 protected:
  ~RouteSink() = default;
};

struct GraphSpec;

struct SubgraphSpec {
  std::shared_ptr<const GraphSpec> graph;
  /// Both are empty if the subgraph shares its parent's state.
  std::function<Writes(const void* input)> map_in;
  std::function<Writes(const void* inner_state)> map_out;
};

struct NodeSpec {
  std::string name{};
  const ValueType* input = nullptr;
  std::function<void(const void* input, Context&, Output&)> body{};
  bool returns_commands = false;
  std::optional<SubgraphSpec> subgraph{};

  // As in `NodeOptions`.
  bool requires_approval = false;
  std::vector<std::string> editable{};
  std::function<void(const void* state)> validate_edit{};
  std::string on_reject{};
  std::optional<Duration> expires_after{};
  bool safe_to_repeat = false;
  bool interrupt_before = false;
  bool interrupt_after = false;
  bool defer = false;
  std::vector<std::string> destinations{};
  RetryPolicy retry{};
  std::optional<Duration> timeout{};
  std::function<void(const void* state, const Error&, Output&)> on_error{};
  std::optional<CachePolicy> cache{};
  std::function<std::string(const void* state)> cache_key{};
};

struct EdgeSpec {
  std::vector<std::string> from;
  std::string to;
  bool join;
};

struct RouterSpec {
  std::string from;
  std::function<void(const void* state, RouteSink&)> route;
  std::vector<std::string> destinations;  ///< Empty: any node.
};

struct GraphSpec {
  std::string name;
  int version = 1;
  const StateType* state = nullptr;
  std::string description{};
  std::vector<NodeSpec> nodes{};
  std::vector<EdgeSpec> edges{};
  std::vector<RouterSpec> routers{};
  std::vector<std::uint16_t> input_fields{};  ///< Empty: all.
  std::function<Writes(const void* state, const Intake&)> prepare{};
  std::map<int, Migration> migrations{};  ///< By the version that they start from.
};

}  // namespace stepgraph::detail
