#pragma once

#include <mutex>
#include <stepgraph/stepgraph.hpp>

// The scenario language of the recorded LangGraph cases; README.md in this folder describes it.

namespace conformance {

namespace sg = stepgraph;

struct State {
  sg::Append<std::string> log;
  sg::Sum<int> total;
  int n = 0;
  bool flag = false;
};
BOOST_DESCRIBE_STRUCT(State, (), (log, total, n, flag))

/// Belongs to the scenario, not to the state, so no checkpoint rewinds it.
struct Counters {
  std::mutex mutex;
  std::map<std::string, int> runs;
  std::map<std::string, int> failures;
};

sg::StateGraph<State> build_graph(const sg::JsonObject& graph, Counters& counters);

/// The member `key` as a `T`, or the default `T` if it is absent.
template <class T>
T member(const sg::JsonObject& object, std::string_view key) {
  const sg::Json* found = object.if_contains(key);
  return found == nullptr ? T{} : sg::from_json<T>(*found);
}

}  // namespace conformance
