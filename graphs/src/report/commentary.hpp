#pragma once

#include <stepgraph/shop_state.hpp>

namespace stepgraph::shop {

/// The model's next draft, from the report's own text. If the model fails, a note says so in its place.
[[nodiscard]] Commentary draft_commentary(const State& state, const Model& model, Context& context);

/// Lists the draft's numbers that the report does not have. From the last draft it removes the parts that hold them.
[[nodiscard]] Commentary check_commentary(const State& state);

}  // namespace stepgraph::shop
