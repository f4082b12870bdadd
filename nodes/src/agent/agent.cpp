#include <ranges>

#include <stepgraph/typed_text.hpp>

#include "history.hpp"
#include "toolbox.hpp"

namespace stepgraph {
namespace {

using namespace detail;
using S = AgentState;

constexpr std::string_view told_to_stop =
    "Not run: this same call has given the same result several times. Try something else, or answer.";

/// Why a call has no result, as far as the thread's requests tell.
std::string why_unanswered(const ToolCall& call, const std::vector<Request>& requests) {
  for (const Request& request : requests | std::views::reverse) {
    if (request.kind != RequestKind::approval || text_member(request.shown, "id") != call.id) continue;
    if (request.status == RequestStatus::approved) break;
    if (request.status != RequestStatus::rejected) return "Not run: it needed a person's approval, and did not get it.";
    return concat("Not run: a person rejected this call.",
                  request.comment.empty() ? "" : " They said: ", request.comment);
  }
  return "The run was stopped before this call returned, so its outcome is unknown.";
}

class Agent {
 public:
  Agent(SharedModel model, AgentOptions options)
      : model_(std::move(model)),
        options_(std::move(options)),
        max_turns_(options_.max_turns.value_or(model_->settings().max_turns)),
        tools_(options_) {}

  Command<S> think(const S& state, Context& context) {
    tools_.load(context.stop_token());
    const std::optional<std::vector<Message>> mended = close_open_calls(
        state.messages, [&](const ToolCall& call) { return why_unanswered(call, context.requests()); });
    const std::span<const Message> history = mended ? *mended : state.messages;
    const int turn = !history.empty() && history.back().role == Role::user ? 1 : state.turns + 1;
    Message reply = model_->chat(context, {.system = options_.system, .history = history, .tools = tools_.specs()});

    Command<S> command{update(&S::turns, turn)};
    if (mended && std::ranges::equal(state.messages, history.first(std::min(history.size(), state.messages.size())))) {
      command.update.set(&S::messages, {history.begin() + std::ssize(state.messages), history.end()});
    } else if (mended) {
      command.update.overwrite(&S::messages, *mended);
    }
    std::vector<Message> added(1);
    const AgentOutcome outcome = dispatch(reply.tool_calls, history, turn, command.go_to, added);
    if (outcome != AgentOutcome::working || state.outcome != AgentOutcome::working) {
      command.update.set(&S::outcome, outcome).set(&S::answer, outcome == AgentOutcome::answered ? reply.text : "");
    }
    added.front() = std::move(reply);
    command.update.set(&S::messages, std::move(added));
    return command;
  }

  Update<S> run_tool(const ToolTask& task, Context& context, bool approved) {
    tools_.load(context.stop_token());
    std::vector<Message> result;
    result.push_back(tools_.run(task, context, approved));
    return update(&S::messages, std::move(result));
  }

  [[nodiscard]] const char* next_turn() const { return options_.summarizer ? "summarize" : "think"; }

 private:
  /// Sends each call that can run to a task of its own, and answers the others at once.
  AgentOutcome dispatch(const std::vector<ToolCall>& calls, std::span<const Message> history, int turn, Targets& go_to,
                        std::vector<Message>& results) const {
    if (calls.empty()) return AgentOutcome::answered;
    AgentOutcome outcome = turn >= max_turns_ ? AgentOutcome::turn_limit : AgentOutcome::working;
    std::vector<std::string> objections;
    for (const ToolCall& call : calls) {
      const auto repeats = static_cast<std::size_t>(options_.max_repeats);
      const std::vector<std::string_view> earlier = results_of_like_calls(history, call, repeats);
      if (!earlier.empty() && earlier.front() == told_to_stop) outcome = AgentOutcome::repeating;
      const bool stuck = !earlier.empty() && std::ranges::count(earlier, earlier.front()) == options_.max_repeats;
      objections.push_back(stuck ? std::string(told_to_stop) : tools_.objection(call));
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
      } else {
        go_to.push_back(Send(tools_.needs_approval(call.name) ? "approved_tool" : "tool",
                             ToolTask{call.id, call.name, parse_arguments(call), call.arguments}));
      }
    }
    if (outcome == AgentOutcome::working && go_to.empty()) go_to.emplace_back(next_turn());
    return outcome;
  }

  SharedModel model_;
  AgentOptions options_;
  int max_turns_;
  Toolbox tools_;
};

}  // namespace

StateGraph<S> react_agent(SharedModel model, AgentOptions options) {
  if (!model) throw Error(Errc::invalid_graph, "an agent needs a model");
  if (options.max_turns.value_or(1) < 1 || options.max_repeats < 1)
    throw Error(Errc::invalid_graph, "max_turns and max_repeats must be at least 1");
  const bool gated = !options.tool_sources.empty() || std::ranges::any_of(options.tools, [](const Tool& tool) {
    return tool.options.requires_approval;
  });
  const auto agent = std::make_shared<Agent>(std::move(model), options);
  const std::string next = agent->next_turn();
  const auto tool_node = [&](bool approved) {
    return
        [agent, approved](const ToolTask& task, Context& context) { return agent->run_tool(task, context, approved); };
  };
  // A tool that timed out leaves its call open, and the next turn closes it.
  const auto on_timeout = [](const S& /*state*/, const Error& error) {
    return error.code() == Errc::timeout ? Command<S>{} : throw Error(error);
  };
  NodeOptions<S> tool_options{
      .safe_to_repeat = true, .destinations = {next}, .timeout = options.tool_timeout, .on_error = on_timeout};
  std::vector<std::string> destinations{"tool", next};
  if (gated) destinations.emplace_back("approved_tool");

  StateGraph<S> graph(options.name);
  graph.add_input(&S::messages)
      .add_node("think", [agent](const S& state, Context& context) { return agent->think(state, context); },
                {.destinations = destinations})
      .add_node("tool", tool_node(false), tool_options)
      .add_edge(START, next)
      .add_edge("tool", next);
  if (gated) {
    tool_options.requires_approval = true;
    tool_options.editable = {"arguments"};
    tool_options.on_reject = next;
    graph.add_node("approved_tool", tool_node(true), tool_options).add_edge("approved_tool", next);
  }
  if (options.summarizer)
    graph.add_node("summarize", summarizer_node(&S::messages, options.summarizer, options.summary))
        .add_edge("summarize", "think");
  return graph;
}

Update<S> say(std::string text, std::vector<std::string> images) {
  return update(&S::messages, {user(std::move(text), std::move(images))});
}

}  // namespace stepgraph
