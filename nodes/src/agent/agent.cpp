#include "history.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using S = AgentState;

constexpr std::string_view told_to_stop =
    "Not run: this same call has given the same result several times. Try something else, or answer.";

class Agent {
 public:
  Agent(SharedModel model, AgentOptions options, std::shared_ptr<Toolbox> tools)
      : model_(std::move(model)),
        options_(std::move(options)),
        max_turns_(options_.max_turns.value_or(model_->settings().max_turns)),
        tools_(std::move(tools)) {}

  Update<S> think(const S& state, Context& context) const {
    tools_->load(context.stop_token());
    const std::optional<std::vector<Message>> mended = tools_->mend(state.messages, context);
    const std::span<const Message> history = mended ? *mended : state.messages;
    const int turn = !history.empty() && history.back().role == Role::user ? 1 : state.turns + 1;
    Message reply = model_->chat(context, {.system = options_.system, .history = history, .tools = tools_->specs()});

    Update<S> writes = mended ? write_mended(&S::messages, state.messages, *mended) : Update<S>{};
    writes.set(&S::turns, turn);
    std::vector<Message> added(1);
    const AgentOutcome outcome = screen(reply.tool_calls, history, turn, added);
    if (outcome != AgentOutcome::working || state.outcome != AgentOutcome::working)
      writes.set(&S::outcome, outcome).set(&S::answer, outcome == AgentOutcome::answered ? reply.text : "");
    added.front() = std::move(reply);
    return std::move(writes).set(&S::messages, std::move(added));
  }

  /// The tasks come from the state, so that an edit of the model's calls changes what runs.
  [[nodiscard]] Targets route(const S& state) const {
    std::optional<Targets> sends = tools_->send_open_calls(state.messages);
    if (sends && !sends->empty()) return std::move(*sends);
    const bool has_answered = !state.messages.empty() && state.messages.back().role == Role::assistant;
    return {!sends && (has_answered || state.outcome != AgentOutcome::working) ? END : next_turn()};
  }

  [[nodiscard]] const char* next_turn() const { return options_.summarizer ? "summarize" : "agent"; }

 private:
  /// Answers at once each call that must not run.
  AgentOutcome screen(const std::vector<ToolCall>& calls, std::span<const Message> history, int turn,
                      std::vector<Message>& results) const {
    if (calls.empty()) return AgentOutcome::answered;
    AgentOutcome outcome = turn >= max_turns_ ? AgentOutcome::turn_limit : AgentOutcome::working;
    std::vector<std::string> objections;
    for (const ToolCall& call : calls) {
      const auto repeats = static_cast<std::size_t>(options_.max_repeats);
      const std::vector<std::string_view> earlier = results_of_like_calls(history, call, repeats);
      if (!earlier.empty() && earlier.front() == told_to_stop) outcome = AgentOutcome::repeating;
      const bool stuck = !earlier.empty() && std::ranges::count(earlier, earlier.front()) == options_.max_repeats;
      objections.push_back(stuck ? std::string(told_to_stop) : tools_->objection(call));
    }
    for (std::size_t index = 0; const ToolCall& call : calls) {
      const std::string& objection = objections[index++];
      if (outcome != AgentOutcome::working) {
        results.push_back(tool_result(call.id,
                                      outcome == AgentOutcome::repeating ? "Not run: the agent was repeating itself."
                                                                         : "Not run: the turn limit was reached.",
                                      true));
      } else if (!objection.empty()) {
        results.push_back(tool_result(call.id, objection, true));
      }
    }
    return outcome;
  }

  SharedModel model_;
  AgentOptions options_;
  int max_turns_;
  std::shared_ptr<Toolbox> tools_;
};

}  // namespace

StateGraph<S> react_agent(SharedModel model, const AgentOptions& options) {
  if (!model) throw Error(Errc::invalid_graph, "an agent needs a model");
  if (options.max_turns.value_or(1) < 1 || options.max_repeats < 1)
    throw Error(Errc::invalid_graph, "max_turns and max_repeats must be at least 1");
  const auto tools = std::make_shared<Toolbox>(options.tools, options.tool_sources, options.max_result_bytes);
  const auto agent = std::make_shared<const Agent>(std::move(model), options, tools);
  const std::string next = agent->next_turn();
  std::vector<std::string> destinations = tools->nodes();
  destinations.insert(destinations.end(), {next, END});

  StateGraph<S> graph(options.name);
  graph.add_input(&S::messages)
      .add_node("agent", [agent](const S& state, Context& context) { return agent->think(state, context); })
      .add_edge(START, next)
      .add_conditional_edges("agent", [agent](const S& state) { return agent->route(state); }, destinations);
  add_tool_nodes(graph, &S::messages, tools, next, options.tool_timeout);
  if (options.summarizer)
    graph.add_node("summarize", summarizer_node(&S::messages, options.summarizer, options.summary))
        .add_edge("summarize", "agent");
  return graph;
}

Update<S> say(std::string text, std::vector<std::string> images) {
  return update(&S::messages, {user(std::move(text), std::move(images))});
}

}  // namespace stepgraph
