#pragma once

#include "book.hpp"

namespace stepgraph::shop {

/// Sets `day`, `total` and `detail`, as of `state.as_of`.
void add_up_sales(const Book& book, State& state);

/// What the reader of the figures must know: files that end early, lines with no price, and the like.
[[nodiscard]] std::vector<std::string> sales_warnings(const Book& book, const Reading& reading, Date as_of);

/// The gravest first. A day that is unfinished has no falls.
[[nodiscard]] std::vector<Anomaly> find_anomalies(const State& state);

/// Fewer units a day than this are too few to call anything about a product an anomaly.
inline constexpr std::int64_t least_watched_units = 5;

}  // namespace stepgraph::shop
