#pragma once

#include <stepgraph/state_graph.hpp>
#include <stepgraph/tool.hpp>

namespace stepgraph {

/// Only `answered` comes with an answer.
enum class AgentOutcome { working, answered, turn_limit, repeating };
BOOST_DESCRIBE_ENUM(AgentOutcome, working, answered, turn_limit, repeating)

struct AgentState {
  Messages messages;
  AgentOutcome outcome = AgentOutcome::working;
  std::string answer;
  int turns = 0;  ///< Model calls since the user last spoke.
};
BOOST_DESCRIBE_STRUCT(AgentState, (), (messages, outcome, answer, turns))

struct SummaryOptions {
  /// History is summarised once it is larger than this.
  std::size_t over_bytes = 200'000;
  /// About this much of its end is kept word for word.
  std::size_t keep_bytes = 40'000;
};

struct AgentOptions {
  std::string name = "agent";
  std::string system{};
  std::vector<Tool> tools{};
  std::vector<ToolSource> tool_sources{};
  /// By default the configuration's, which is 25 unless it says otherwise.
  std::optional<int> max_turns{};
  /// After this many like calls with like results the model is told to stop. If it goes on, the agent ends.
  int max_repeats = 3;
  /// A longer result keeps its start and end.
  std::size_t max_result_bytes = 32'000;
  /// Of each tool call. The model is then told that the outcome is unknown.
  std::optional<Duration> tool_timeout{};
  /// With a model here, old history is summarised by it.
  SharedModel summarizer{};
  SummaryOptions summary{};
};

/// Thinks, calls tools and observes, until the model answers. Each tool call is a task of its own.
[[nodiscard]] StateGraph<AgentState> react_agent(SharedModel model, AgentOptions options = {});

/// The input that adds one message from the user.
[[nodiscard]] Update<AgentState> say(std::string text, std::vector<std::string> images = {});

/// `messages` with its older part replaced by a summary, never parting a call from its result. Empty if it is short
/// enough.
[[nodiscard]] std::optional<std::vector<Message>> summarize_history(Context& context, const Model& model,
                                                                    std::span<const Message> messages,
                                                                    SummaryOptions options = {});

/// A node that keeps the history in `field` short.
template <class S>
[[nodiscard]] auto summarizer_node(Messages S::* field, SharedModel model, SummaryOptions options = {}) {
  return [field, model = std::move(model), options](const S& state, Context& context) {
    std::optional<std::vector<Message>> shorter = summarize_history(context, *model, state.*field, options);
    return shorter ? overwrite(field, std::move(*shorter)) : Update<S>{};
  };
}

}  // namespace stepgraph
