#pragma once

#include <stepgraph/detail/toolbox.hpp>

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
  std::size_t max_result_bytes = detail::default_max_result_bytes;
  /// Of each tool call. The model is then told that the outcome is unknown.
  std::optional<Duration> tool_timeout{};
  /// With a model here, old history is summarised by it.
  SharedModel summarizer{};
  SummaryOptions summary{};
};

/// Thinks, calls tools and observes, until the model answers. Each tool call is a task of its own.
/// Its nodes are "agent", "tools" and, for calls that need approval, "gated_tools".
[[nodiscard]] StateGraph<AgentState> react_agent(SharedModel model, const AgentOptions& options = {});

/// The input that adds one message from the user.
[[nodiscard]] Update<AgentState> say(std::string text, std::vector<std::string> images = {});

/// LangGraph's `ToolNode` and `tools_condition`, for a loop of your own. After the node `model`, each call in the last
/// message of `field` runs as an agent's would, in "tools" or "gated_tools"; without any, the run goes to `otherwise`.
/// The node "observe" then answers the calls that did not run, and leads to `model`. Enter the loop there.
template <class S>
StateGraph<S>& add_tools(StateGraph<S>& graph, const std::string& model, Messages S::* field,
                         const std::vector<Tool>& tools, const std::string& otherwise = END) {
  const auto box =
      std::make_shared<detail::Toolbox>(tools, std::vector<ToolSource>{}, detail::default_max_result_bytes);
  box->load({});
  std::vector<std::string> destinations = box->nodes();
  destinations.insert(destinations.end(), {"observe", otherwise});
  const auto route = [=](const S& state) {
    const Targets sends = box->send_open_calls(state.*field).value_or(Targets{otherwise});
    return sends.empty() ? Targets{"observe"} : sends;
  };
  const auto observe = [=](const S& state, Context& context) {
    const std::optional<std::vector<Message>> mended = box->mend(state.*field, context);
    return mended ? detail::write_mended(field, state.*field, *mended) : Update<S>{};
  };
  detail::add_tool_nodes(graph, field, box, "observe", {});
  return graph.add_conditional_edges(model, route, destinations)
      .add_node("observe", observe)
      .add_edge("observe", model);
}

namespace detail {
/// `messages` with its older part replaced by a summary, never parting a call from its result. Empty if it is short
/// enough.
std::optional<std::vector<Message>> summarize_history(Context& context, const Model& model,
                                                      std::span<const Message> messages, SummaryOptions options);
}  // namespace detail

/// A node that keeps the history in `field` short.
template <class S>
[[nodiscard]] auto summarizer_node(Messages S::* field, SharedModel model, SummaryOptions options = {}) {
  return [field, model = std::move(model), options](const S& state, Context& context) {
    std::optional<std::vector<Message>> shorter = detail::summarize_history(context, *model, state.*field, options);
    return shorter ? overwrite(field, std::move(*shorter)) : Update<S>{};
  };
}

}  // namespace stepgraph
