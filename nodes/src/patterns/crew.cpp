#include <stepgraph/crew.hpp>

namespace stepgraph {
namespace {

struct Assignment {
  std::string role;
  std::string task;
};
BOOST_DESCRIBE_STRUCT(Assignment, (), (role, task))

struct Delegation {
  std::vector<Assignment> assignments;
  std::string answer;
};
BOOST_DESCRIBE_STRUCT(Delegation, (), (assignments, answer))

struct Handover {
  std::string task;
  std::string background;
};
BOOST_DESCRIBE_STRUCT(Handover, (), (task, background))

std::string background_of(const CrewState& state) {
  std::string text = "The request:\n" + state.brief;
  for (const Contribution& part : state.contributions)
    text += concat("\n\nFrom the ", part.role, ", asked to: ", part.task, '\n', part.text);
  return text;
}

std::string describe(const CrewTask& task) {
  return concat(task.description, task.expected_output.empty() ? "" : "\nExpected output: ", task.expected_output);
}

Command<CrewState> next_in_sequence(const CrewOptions& options, const CrewState& state) {
  const std::size_t done = state.contributions.size();
  if (done > 0 && !state.contributions.back().is_complete) return {};
  if (done == options.tasks.size())
    return {update(&CrewState::answer, state.contributions.back().text).set(&CrewState::is_complete, true)};
  return {.go_to = {Send(options.tasks[done].role, Handover{describe(options.tasks[done]), background_of(state)})}};
}

Command<CrewState> manage(const Model& model, const CrewOptions& options, const CrewState& state, Context& context) {
  const bool is_last = state.rounds >= options.max_rounds;
  std::string system =
      "You manage a crew. Give assignments, which run at the same time, or once the work is done give none and combine "
      "it into the answer.\nThe crew:";
  for (const CrewMember& member : options.members) system += concat("\n- ", member.role, ": ", member.goal);
  system += "\nWhat is to be done:";
  for (const CrewTask& task : options.tasks)
    system += concat("\n- ", describe(task), task.role.empty() ? "" : concat(" (suits the ", task.role, ')'));
  auto decided = model.ask<Delegation>(
      context, {.system = system,
                .messages = {user(background_of(state) + (is_last ? "\n\nNo rounds are left: answer now." : ""))}});
  if (is_last || decided.assignments.empty()) {
    const bool is_complete = decided.assignments.empty() && !decided.answer.empty();
    return {update(&CrewState::answer, std::move(decided.answer)).set(&CrewState::is_complete, is_complete)};
  }

  Command<CrewState> command{update(&CrewState::rounds, state.rounds + 1)};
  for (const auto& [role, task] : decided.assignments) {
    if (std::ranges::count(options.members, role, &CrewMember::role) > 0) {
      command.go_to.push_back(Send(role, Handover{task, background_of(state)}));
    } else {
      command.update.set(&CrewState::contributions, {{role, task, "Not done: the crew has no such role.", false}});
    }
  }
  if (command.go_to.empty()) command.go_to.emplace_back("assign");
  return command;
}

void add_member(StateGraph<CrewState>& graph, const CrewMember& member, const SharedModel& model) {
  const auto agent = react_agent(
      member.model ? member.model : model,
      {.system = concat("You are the ", member.role, " of a crew. Your goal: ", member.goal), .tools = member.tools});
  const auto in = [](const Handover& given) {
    return update(&AgentState::messages, {user(given.background), user(given.task)});
  };
  const auto out = [role = member.role](const AgentState& done) {
    const bool has_answer = done.outcome == AgentOutcome::answered;
    return update(&CrewState::contributions,
                  {{role, done.messages.at(1).text,
                    has_answer ? done.answer : concat("Not done: ", name_of(done.outcome), '.'), has_answer}});
  };
  graph.add_subgraph(member.role, agent, in, out).add_edge(member.role, "assign");
}

}  // namespace

StateGraph<CrewState> crew(const SharedModel& model, const CrewOptions& options) {
  if (!model || options.members.empty() || options.tasks.empty())
    throw Error(Errc::invalid_graph, "a crew needs a model, members and tasks");
  for (const CrewTask& task : options.tasks) {
    if ((!options.managed || !task.role.empty()) &&
        std::ranges::count(options.members, task.role, &CrewMember::role) == 0)
      throw Error(Errc::invalid_graph,
                  concat("the task ", quote(task.description), " is for ", quote(task.role), ", who is not a member"));
  }
  StateGraph<CrewState> graph(options.name);
  std::vector<std::string> destinations{"assign"};
  for (const CrewMember& member : options.members) {
    add_member(graph, member, model);
    destinations.push_back(member.role);
  }
  const auto begin = [](const CrewState& /*state*/) {
    return overwrite(&CrewState::contributions, {})
        .set(&CrewState::rounds, 0)
        .set(&CrewState::answer, "")
        .set(&CrewState::is_complete, false);
  };
  const auto assign = [model, options](const CrewState& state, Context& context) {
    return options.managed ? manage(*model, options, state, context) : next_in_sequence(options, state);
  };
  return graph.add_input(&CrewState::brief)
      .add_node("begin", begin)
      .add_node("assign", assign, {.destinations = destinations})
      .add_edge(START, "begin")
      .add_edge("begin", "assign");
}

}  // namespace stepgraph
