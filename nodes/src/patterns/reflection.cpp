#include <stepgraph/reflection.hpp>

namespace stepgraph {

Critic model_critic(SharedModel model, std::string standard) {
  return [model = std::move(model), standard = std::move(standard)](const ReflectionState& state, Context& context) {
    return model->ask<Critique>(
        context,
        {.system =
             concat("You review a draft. Say specifically what to change, and pass it only if it meets this standard: ",
                    standard),
         .messages = {user(concat("The task:\n", state.task, "\n\nThe draft:\n", state.draft))}});
  };
}

StateGraph<ReflectionState> reflection(const SharedModel& model, ReflectionOptions options) {
  if (!model || options.max_rounds < 1)
    throw Error(Errc::invalid_graph, "reflection needs a model and at least one round");
  if (!options.critic) options.critic = model_critic(model, "it does the task fully and correctly.");
  const auto write = [model, system = options.system](bool revises) {
    return [=](const ReflectionState& state, Context& context) {
      Prompt prompt{.system = system, .messages = {user(state.task)}};
      if (revises)
        prompt.messages.insert(
            prompt.messages.end(),
            {assistant(state.draft),
             user("Revise it, and reply with the whole new version. The feedback:\n" + state.feedback)});
      return update(&ReflectionState::draft, model->chat(context, prompt).text)
          .set(&ReflectionState::rounds, revises ? state.rounds + 1 : 1)
          .set(&ReflectionState::passed, false)
          .set(&ReflectionState::feedback, "");
    };
  };
  const auto critique = [critic = std::move(options.critic)](const ReflectionState& state, Context& context) {
    Critique verdict = critic(state, context);
    return update(&ReflectionState::feedback, std::move(verdict.feedback))
        .set(&ReflectionState::passed, verdict.passed);
  };
  return StateGraph<ReflectionState>(options.name)
      .add_input(&ReflectionState::task)
      .add_node("draft", write(false))
      .add_node("critique", critique)
      .add_node("revise", write(true))
      .add_edge(START, "draft")
      .add_edge("draft", "critique")
      .add_conditional_edges("critique",
                             [most = options.max_rounds](const ReflectionState& state) {
                               return state.passed || state.rounds >= most ? END : "revise";
                             },
                             {"revise", END})
      .add_edge("revise", "critique");
}

StateGraph<ReflectionState> code_planner(const SharedModel& model, Sandbox sandbox, ReflectionOptions options) {
  options.system += concat("\nDo the task by writing one ", sandbox.interpreter.at(0),
                           " program, in a code fence, that prints the answer. It has no network.");
  options.critic = [sandbox = std::move(sandbox)](const ReflectionState& state, Context& context) {
    const auto run = [&] { return run_code(sandbox, code_in(state.draft), context); };
    const CodeResult result = sandbox.writable ? context.once("run", run, {.in_rehearsal = true}) : run();
    return result.ok() && result.output.empty() ? Critique{"It printed nothing."}
                                                : Critique{result.report(), result.ok()};
  };
  return reflection(model, std::move(options));
}

}  // namespace stepgraph
