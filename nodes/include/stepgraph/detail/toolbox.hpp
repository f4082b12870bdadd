#pragma once

#include <mutex>
#include <stepgraph/state_graph.hpp>
#include <stepgraph/tool.hpp>

namespace stepgraph::detail {

/// The payload of a tool's task, and what an approver is shown.
struct ToolTask {
  std::string id;
  std::string tool;
  Json arguments;
  std::string as_asked;  ///< To tell the model if a person changed them.
};
BOOST_DESCRIBE_STRUCT(ToolTask, (), (id, tool, arguments, as_asked))

inline constexpr const char* tools_node = "tools";
inline constexpr const char* gated_tools_node = "gated_tools";
inline constexpr std::size_t default_max_result_bytes = 32'000;

/// An agent's tools. Safe to share between threads.
class Toolbox {
 public:
  Toolbox(const std::vector<Tool>& tools, std::vector<ToolSource> sources, std::size_t max_result_bytes);

  /// The nodes that run its calls.
  [[nodiscard]] std::vector<std::string> nodes() const;

  /// Asks the sources, the first time. The calls below need that to have happened.
  void load(const std::stop_token& stop);

  [[nodiscard]] std::span<const ToolSpec> specs() const { return specs_; }
  /// Why the call cannot run, for the model. Empty if it can.
  [[nodiscard]] std::string objection(const ToolCall& call) const;
  [[nodiscard]] Send send(ToolTask task) const;
  /// A task for each call of the last turn that has no result and can run. Empty if there is no call without a result.
  [[nodiscard]] std::optional<Targets> send_open_calls(std::span<const Message> messages);
  /// `messages` with a result, saying why, after each call that lacks one. Empty if nothing is wrong with it.
  [[nodiscard]] std::optional<std::vector<Message>> mend(std::span<const Message> messages,
                                                         const Context& context) const;
  /// Runs the tool, and returns its result or its failure.
  [[nodiscard]] Message run(const ToolTask& task, Context& context, bool approved) const;

 private:
  [[nodiscard]] bool needs_approval(const std::string& tool) const;
  static void add(std::map<std::string, Tool>& tools, Tool tool);
  [[nodiscard]] std::string objection(const std::string& tool, const std::function<const Json&()>& arguments) const;

  std::vector<ToolSource> sources_;
  std::size_t max_result_bytes_;
  std::mutex loading_;
  std::atomic<bool> loaded_ = false;
  std::map<std::string, Tool> tools_;  ///< By name, so that the prompt's prefix does not depend on their order.
  std::vector<ToolSpec> specs_;
};

[[nodiscard]] Json parse_arguments(const ToolCall& call);

/// The write that makes `field` the `mended` history.
template <class S>
Update<S> write_mended(Messages S::* field, const Messages& old, const std::vector<Message>& mended) {
  const bool only_adds = old.size() <= mended.size() && std::equal(old.begin(), old.end(), mended.begin());
  return only_adds ? update(field, {mended.begin() + std::ssize(old), mended.end()}) : overwrite(field, mended);
}

/// Adds the toolbox's nodes, which write each result to `field` and lead to `next`. That node must `mend` the history.
template <class S>
void add_tool_nodes(StateGraph<S>& graph, Messages S::* field, const std::shared_ptr<Toolbox>& tools,
                    const std::string& next, std::optional<Duration> timeout) {
  for (const std::string& node : tools->nodes()) {
    const bool is_gated = node == gated_tools_node;
    const auto run = [=](const ToolTask& task, Context& context) {
      tools->load(context.stop_token());
      std::vector<Message> result;
      result.push_back(tools->run(task, context, is_gated));
      return update(field, std::move(result));
    };
    // A tool that timed out leaves its call open.
    const auto on_timeout = [](const S& /*state*/, const Error& error) {
      return error.code() == Errc::timeout ? Command<S>{} : throw Error(error);
    };
    graph
        .add_node(node, run,
                  {.requires_approval = is_gated,
                   .editable = is_gated ? std::vector<std::string>{"arguments"} : std::vector<std::string>{},
                   .on_reject = is_gated ? next : "",
                   .safe_to_repeat = true,
                   .destinations = {next},
                   .timeout = timeout,
                   .on_error = on_timeout})
        .add_edge(node, next);
  }
}

}  // namespace stepgraph::detail
