#pragma once

#include "../sales/book.hpp"
#include "inventory.hpp"

// From sales to a forecast. docs/seller-graphs.md gives the method.

namespace stepgraph::shop {

/// Makes one product of those whose SKUs differ only in letter case or leading zeros, if the stock has just one such.
void merge_spellings(Book& book, const Inventory& inventory, const Say& say);

/// Sets `products` as of `state.as_of`, `history_days` and the top products' stock, and warns of SKUs that only one of
/// the two sides has.
void measure_demand(const Book& book, const Inventory& inventory, const Reading& reading, State& state);

/// One for each product, in their order.
[[nodiscard]] std::vector<Forecast> forecast_demand(std::span<const Product> products, int horizon);

/// To two decimals.
[[nodiscard]] inline double rounded(double value) { return std::round(value * 100) / 100; }

/// Nine values in ten of a normal distribution are less than this many standard deviations above its mean.
inline constexpr double ninth_decile = 1.28;

}  // namespace stepgraph::shop
