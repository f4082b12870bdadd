#pragma once

#include <stepgraph/sandbox.hpp>
#include <stepgraph/state_graph.hpp>

namespace stepgraph {

struct ReflectionState {
  std::string task;
  std::string draft;
  std::string feedback;  ///< On this draft.
  bool passed = false;   ///< False at the end if the rounds ran out.
  int rounds = 0;
};
BOOST_DESCRIBE_STRUCT(ReflectionState, (), (task, draft, feedback, passed, rounds))

struct Critique {
  std::string feedback{};
  bool passed = false;
};
BOOST_DESCRIBE_STRUCT(Critique, (), (feedback, passed))

/// Any check of a draft: a model's opinion, or what happens when it is run.
using Critic = std::function<Critique(const ReflectionState&, Context&)>;

/// Asks a model whether the draft meets `standard`.
[[nodiscard]] Critic model_critic(SharedModel model, std::string standard);

struct ReflectionOptions {
  std::string name = "reflection";
  std::string system{};  ///< For the writer.
  Critic critic{};       ///< By default, the same model.
  int max_rounds = 3;
};

/// Drafts, and then revises on the critic's feedback until a draft passes or the rounds run out.
[[nodiscard]] StateGraph<ReflectionState> reflection(const SharedModel& model, ReflectionOptions options = {});

/// Plans by writing a program, runs it in the sandbox, and mends it until it works. `feedback` is then what it printed.
/// `options.system` should tell of the sandbox's files.
[[nodiscard]] StateGraph<ReflectionState> code_planner(const SharedModel& model, Sandbox sandbox,
                                                       ReflectionOptions options = {.name = "code-planner"});

}  // namespace stepgraph
