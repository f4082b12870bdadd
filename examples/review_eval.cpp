// Evaluates the review classifier, which needs no model. The second graph has a step that is broken on purpose.
//   example-review_eval eval triage reviews.jsonl
//   example-review_eval eval broken-triage reviews.jsonl --baseline eval-triage.json

#include <stepgraph/host.hpp>
#include <stepgraph/shop.hpp>
namespace sg = stepgraph;
using sg::shop::Concern;

struct Review {
  std::string text;
  double rating = 0;
  Concern severity = Concern::other;
  std::string team;
};
BOOST_DESCRIBE_STRUCT(Review, (), (text, rating, severity, team))

auto triage(bool broken) {
  auto classify = [](const Review& review) {
    return sg::update(&Review::severity, sg::shop::classify_review(review.text, review.rating).concern);
  };
  auto route = [broken](const Review& review) {
    const bool is_overlooked = broken && review.rating > 2;
    return sg::update(&Review::team, review.severity == Concern::safety && !is_overlooked ? "safety" : "support");
  };
  return sg::StateGraph<Review>(broken ? "broken-triage" : "triage")
      .add_input(&Review::text, &Review::rating)
      .add_node("classify", classify)
      .add_node("route", route)
      .add_edge(sg::START, "classify")
      .add_edge("classify", "route");
}

int main(int argc, char** argv) { return sg::Host().add(triage(false)).add(triage(true)).main(argc, argv); }
