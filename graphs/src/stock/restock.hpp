#pragma once

#include <stepgraph/shop_state.hpp>

// Both read `products` and their `forecasts`, pass over dead listings and unknown stock, and put the most urgent first.

namespace stepgraph::shop {

[[nodiscard]] std::vector<StockAlert> find_stock_alerts(const State& state);
[[nodiscard]] std::vector<OrderLine> propose_restock(const State& state);

}  // namespace stepgraph::shop
