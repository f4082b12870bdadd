#pragma once

#include <mutex>
#include <stepgraph/agent.hpp>

namespace stepgraph::detail {

/// The payload of a tool's task, and what an approver is shown.
struct ToolTask {
  std::string id;
  std::string tool;
  Json arguments;
  std::string as_asked;  ///< To tell the model if a person changed them.
};
BOOST_DESCRIBE_STRUCT(ToolTask, (), (id, tool, arguments, as_asked))

/// An agent's tools. Safe to share between threads.
class Toolbox {
 public:
  explicit Toolbox(const AgentOptions& options);

  /// Asks the sources, the first time. The calls below need that to have happened.
  void load(const std::stop_token& stop);

  [[nodiscard]] std::span<const ToolSpec> specs() const { return specs_; }
  /// Why the call cannot run, for the model. Empty if it can.
  [[nodiscard]] std::string objection(const ToolCall& call) const;
  [[nodiscard]] bool needs_approval(const std::string& tool) const;
  /// Runs the tool, and returns its result or its failure.
  [[nodiscard]] Message run(const ToolTask& task, Context& context, bool approved) const;

 private:
  static void add(std::map<std::string, Tool>& tools, Tool tool);
  [[nodiscard]] std::string objection(const std::string& tool, const std::function<Json()>& arguments) const;

  std::vector<ToolSource> sources_;
  std::size_t max_result_bytes_;
  std::mutex loading_;
  std::atomic<bool> loaded_ = false;
  std::map<std::string, Tool> tools_;  ///< By name, so that the prompt's prefix does not depend on their order.
  std::vector<ToolSpec> specs_;
};

[[nodiscard]] Json parse_arguments(const ToolCall& call);

}  // namespace stepgraph::detail
