#pragma once

#include <stepgraph/update.hpp>

namespace stepgraph {

inline constexpr const char* START = "__start__";
inline constexpr const char* END = "__end__";

/// Where a router or a `Command` sends the run: a node's name, `END`, or a `Send`.
struct Target {
  Target(const char* name) : node(name) {}             // NOLINT(google-explicit-constructor)
  Target(std::string name) : node(std::move(name)) {}  // NOLINT(google-explicit-constructor)
  Target(std::string_view name) : node(name) {}        // NOLINT(google-explicit-constructor)

  std::string node;
  detail::Box payload;
};
using Targets = std::vector<Target>;

/// A task of its own for `node`, which reads `payload` in place of the state.
struct Send : Target {
  template <class Payload>
  Send(std::string name, Payload&& value) : Target(std::move(name)) {
    using Stored =
        std::conditional_t<std::is_same_v<std::decay_t<Payload>, const char*>, std::string, std::decay_t<Payload>>;
    payload = detail::Box(std::in_place_type<Stored>, std::forward<Payload>(value));
  }
};

/// A node's writes together with where to go next, in addition to the node's edges.
template <class S>
struct Command {
  Update<S> update{};
  Targets go_to{};
  /// Ends this subgraph. `go_to` then names nodes of the graph that contains it.
  bool to_parent = false;
};

}  // namespace stepgraph
