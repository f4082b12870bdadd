#pragma once

#include <stepgraph/shop_state.hpp>
#include <stepgraph/update.hpp>

// Both read `products` and their `forecasts`, pass over dead listings and unknown stock, and put the most urgent first.

namespace stepgraph::shop {

[[nodiscard]] std::vector<StockAlert> find_stock_alerts(const State& state);
/// Sets `proposal`, and marks in `on_order` the waiting lines that the stock no longer calls for.
[[nodiscard]] Update<State> propose_restock(const State& state);

}  // namespace stepgraph::shop
