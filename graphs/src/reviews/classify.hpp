#pragma once

#include "vocabulary.hpp"

namespace stepgraph::shop {

/// A review's text without its markup.
[[nodiscard]] std::string plain_text(std::string_view marked_up);

/// Gives the finding its categories, concern and evidence. In a good review it looks only for hazards.
void classify(Finding& finding, std::string_view text, const Vocabulary& vocabulary);

/// Whether the seller should hear of it: any hazard, any bad rating, and any fault in a review that is not good.
[[nodiscard]] bool is_worth_reporting(const Finding& finding);

/// The gravest first, and of those the newest.
void sort_findings(std::vector<Finding>& findings);

/// `state.findings` with the model's view of `state.candidates`. It can add to a finding, and never take from one.
[[nodiscard]] std::vector<Finding> second_opinion(const State& state, const Model& model, Context& context,
                                                  std::string& problem);

inline constexpr double worst_good_rating = 4;
inline constexpr double best_bad_rating = 2;

}  // namespace stepgraph::shop
