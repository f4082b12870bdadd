#pragma once

#include "../files/export.hpp"

namespace stepgraph::shop {

/// The node that waits for approval.
inline constexpr const char* order_node = "write_order";

/// For each SKU: what waits for a decision in another thread, or else its latest approved order if that is not long
/// past its time. SKUs are spelled as in `state.products`.
[[nodiscard]] std::vector<OpenOrder> find_open_orders(const Reading& reading, const State& state);

/// Sets to 0 the lines that an order other than `key` has taken since they were proposed, and returns their SKUs.
[[nodiscard]] std::vector<std::string> strike_ordered(State& state, Store& store, std::string_view key);

/// Remembers the approved lines and writes them as a purchase order. `key` names both, so a repeat does no harm.
[[nodiscard]] std::filesystem::path place_order(const State& state, Store& store, std::string_view key,
                                                Date approved_on);

}  // namespace stepgraph::shop
