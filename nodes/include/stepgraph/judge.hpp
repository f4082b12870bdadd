#pragma once

#include <stepgraph/model.hpp>
#include <stepgraph/state_graph.hpp>

namespace stepgraph {

struct Assessment {
  std::string criterion{};
  bool met = false;
  std::string reason{};
};
BOOST_DESCRIBE_STRUCT(Assessment, (), (criterion, met, reason))

struct JudgeState {
  std::vector<std::string> criteria;  ///< Each can be answered yes or no.
  std::string task;                   ///< What the work was to do. Optional.
  std::string text;
  std::vector<std::string> images;
  Append<Assessment> assessments;  ///< In the order of the criteria.
  double score = 0;                ///< The share that are met.
};
BOOST_DESCRIBE_STRUCT(JudgeState, (), (criteria, task, text, images, assessments, score))

/// Scores each criterion in a call of its own, so that one cannot sway another.
[[nodiscard]] StateGraph<JudgeState> rubric_judge(const SharedModel& model);

enum class Winner { first, second, tie };
BOOST_DESCRIBE_ENUM(Winner, first, second, tie)

struct ComparisonState {
  std::string question;  ///< Such as "Which is clearer?"
  std::string first;
  std::string second;
  Append<Winner> votes;
  Winner winner = Winner::tie;
};
BOOST_DESCRIBE_STRUCT(ComparisonState, (), (question, first, second, votes, winner))

/// Asks in both orders, since models favour a position. It is a tie unless both answers agree.
[[nodiscard]] StateGraph<ComparisonState> pairwise_judge(const SharedModel& model);

}  // namespace stepgraph
