#pragma once

#include <source_location>
#include <stepgraph/sqlite.hpp>
#include <stepgraph/stepgraph.hpp>

#include "support/temp_dir.hpp"

namespace bench {

namespace sg = stepgraph;

struct State {
  int n = 0;
  bool approved = false;
  sg::Append<int> items;
  sg::Append<std::string> messages;
};
BOOST_DESCRIBE_STRUCT(State, (), (n, approved, items, messages))

/// One run of a workload. It checks its own result.
using Run = std::function<void()>;

struct Workload {
  std::string name;
  /// Builds the graph and whatever it needs, untimed. `database` is a path that it may use.
  std::function<Run(const std::filesystem::path& database)> prepare;
  bool reports_bytes = false;
};

/// The workloads that the peers run too.
std::vector<Workload> table_workloads();
std::vector<Workload> agent_workloads();
/// Wide shapes, each at full size and at a tenth.
std::vector<Workload> shape_workloads();

inline void check(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error(sg::concat("wrong result at ", place.file_name(), ':', place.line()));
}

inline constexpr auto bump = [](const State& state) { return sg::update(&State::n, state.n + 1); };

template <class S = State, class Node>
sg::StateGraph<S> loop(Node node, int steps) {
  return sg::StateGraph<S>("loop")
      .add_node("step", node)
      .add_edge(sg::START, "step")
      .add_conditional_edges("step", [steps](const S& state) { return state.n < steps ? "step" : sg::END; });
}

}  // namespace bench
