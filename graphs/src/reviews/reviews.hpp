#pragma once

#include "../files/export.hpp"

namespace stepgraph::shop {

enum class ReviewScope { last_week, unseen };

struct Reviews {
  ReviewCounts counts;
  Sentiment sentiment;
  std::vector<Finding> findings;
  std::vector<Candidate> candidates;
  std::string unseen;
  Date as_of;
  Remarks remarks;
};

struct ReviewOptions {
  ReviewScope scope;
  std::size_t max_candidates;
  /// Asked only once the files are read, since it may depend on the sales. Without it, the last review's day.
  std::function<std::optional<Date>()> as_of;
};

/// Counts all the reviews, and classifies those in scope. Where one is in several files, it counts once.
[[nodiscard]] Reviews read_reviews(std::span<const Export> files, const Reading& reading, const ReviewOptions& options);

/// Makes the reviews of `state.unseen` count as seen. A repeat does no harm.
void remember_reviews(const State& state, Store& store);

}  // namespace stepgraph::shop
