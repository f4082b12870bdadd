#pragma once

#include <stepgraph/intake.hpp>
#include <stepgraph/shop_state.hpp>
#include <stepgraph/update.hpp>

namespace stepgraph::shop {

/// The parts that a graph is made of, and so the files that it needs.
struct Parts {
  bool report = false;
  bool restock = false;
  bool monitor = false;
};

/// Checks the input, and reads the sales, stock and reviews side by side into summaries. The update replaces all
/// that an earlier run left in the state. Throws `Errc::invalid_input`.
[[nodiscard]] Update<State> collect(const Config& config, Parts parts, const State& input, const Intake& intake);

/// The notifiers that the input names or, if it does not say, all that are configured.
[[nodiscard]] std::vector<std::string> notifiers_of(const Config& config, const State& state);

}  // namespace stepgraph::shop
