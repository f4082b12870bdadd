#pragma once

#include <stepgraph/config.hpp>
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
  template <class S>
  Host& add(StateGraph<S> graph, std::type_identity_t<HostOptions<S>> options = {}) {
    return add([graph = std::move(graph)](const Config& /*config*/) { return graph; }, std::move(options));
  }

  /// For a graph that takes its models or servers from the configuration. `build` runs for every command.
  template <std::invocable<const Config&> Build, class S = typename std::invoke_result_t<Build, const Config&>::State>
  Host& add(Build build, std::type_identity_t<HostOptions<S>> options = {}) {
    options.compile.checkpointer = memory_checkpointer();
    builders_.emplace_back([build = std::move(build), options = std::move(options)](const Config& config) {
      HostedGraph hosted{build(config).compile(options.compile).untyped(), {}, options.run};
      if (options.summary)
        hosted.summary = [summary = options.summary](const Json& values) { return summary(from_json<S>(values)); };
      return hosted;
    });
    return *this;
  }

  /// Runs one command and returns its exit code. While a graph runs, Ctrl-C cancels it.
  [[nodiscard]] int main(int argc, const char* const* argv) const;

 private:
  [[nodiscard]] std::vector<HostedGraph> build_graphs(const Config& config) const;

  std::vector<std::function<HostedGraph(const Config&)>> builders_;
};

}  // namespace stepgraph
