#pragma once

#include <stepgraph/stepgraph.hpp>

namespace stepgraph {

template <class S>
struct HostOptions {
  /// What people read in place of the raw state, after a run and before they decide.
  std::function<std::string(const S&)> summary{};
  /// The checkpointer and store are replaced by the database that `--db` names.
  CompileOptions compile{};
  /// For every run: its context, limits and listener.
  RunOptions run{};
};

struct HostedGraph {
  AnyGraph graph;
  std::function<std::string(const Json& values)> summary;
  RunOptions run;
};

/// The `stepgraph` command line, for any graphs.
class Host {
 public:
  /// Throws `Errc::invalid_graph`.
  template <class S>
  Host& add(const StateGraph<S>& graph, std::type_identity_t<HostOptions<S>> options = {}) {
    options.compile.checkpointer = memory_checkpointer();
    HostedGraph hosted{graph.compile(std::move(options.compile)).untyped(), {}, std::move(options.run)};
    if (options.summary)
      hosted.summary = [summary = std::move(options.summary)](const Json& values) {
        return summary(from_json<S>(values));
      };
    return add(std::move(hosted));
  }
  Host& add(HostedGraph graph);

  /// Runs one command and returns its exit code. While a graph runs, Ctrl-C cancels it.
  [[nodiscard]] int main(int argc, const char* const* argv) const;

 private:
  std::vector<HostedGraph> graphs_;
};

}  // namespace stepgraph
