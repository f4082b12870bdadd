#pragma once

#include <stepgraph/config.hpp>
#include <stepgraph/eval.hpp>
#include <stepgraph/stepgraph.hpp>

namespace stepgraph {

template <class S>
struct HostOptions {
  /// What people read in place of the raw state, after a run and before they decide. Notices give its first paragraph.
  std::function<std::string(const S&)> summary{};
  /// What the command line says below an approval, such as how to edit it.
  std::string approval_hint{};
  /// The checkpointer and store are replaced by the database that `--db` names.
  CompileOptions compile{};
  /// For every run: its context, limits and listener.
  RunOptions run{};
  /// For `eval`: checks in code, which apply to every case.
  std::vector<Scorer> scorers{};
};

namespace detail {
struct HostedGraph {
  AnyGraph graph;
  std::function<std::string(const Json& values)> summary;
  std::string approval_hint;
  RunOptions run;
  std::vector<Scorer> scorers;
  /// The graph compiled again, with these pauses before and after nodes besides its own.
  std::function<AnyGraph(const std::vector<std::string>&, const std::vector<std::string>&)> with_pauses;
};
}  // namespace detail

/// The `stepgraph` command line and server, for any graphs.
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
      const auto with_pauses = [graph = build(config), given = options.compile](const auto& before, const auto& after) {
        CompileOptions compile = given;
        compile.interrupt_before.insert(compile.interrupt_before.end(), before.begin(), before.end());
        compile.interrupt_after.insert(compile.interrupt_after.end(), after.begin(), after.end());
        return graph.compile(std::move(compile)).untyped();
      };
      const std::vector<std::string> none;
      detail::HostedGraph hosted{with_pauses(none, none), {},         options.approval_hint, options.run,
                                 options.scorers,         with_pauses};
      if (options.summary)
        hosted.summary = [summary = options.summary](const Json& values) { return summary(from_json<S>(values)); };
      return hosted;
    });
    return *this;
  }

  /// The text that `init` writes as `stepgraph.yaml`, for users to start from.
  Host& set_starter_config(std::string yaml) {
    starter_config_ = std::move(yaml);
    return *this;
  }

  /// Runs one command and returns its exit code. While a graph runs, Ctrl-C cancels it.
  [[nodiscard]] int main(int argc, const char* const* argv) const;

 private:
  [[nodiscard]] std::vector<detail::HostedGraph> build_graphs(const Config& config) const;

  std::vector<std::function<detail::HostedGraph(const Config&)>> builders_;
  std::string starter_config_;
};

}  // namespace stepgraph
