#pragma once

#include <stepgraph/inventory_alert.hpp>

// The arithmetic of restocking. docs/inventory-alert.md gives the method.

namespace stepgraph::shop {

/// How many weeks of sales a product keeps.
inline constexpr std::size_t history_weeks = 16;

struct RestockPolicy {
  int horizon;
  int lead_time;
};

/// False only if no forecast from these sales could call for an order.
[[nodiscard]] bool may_run_short(const Product& product, RestockPolicy policy);
[[nodiscard]] Forecast forecast_demand(const Product& product, RestockPolicy policy);
/// Empty if the stock will do, or is unknown.
[[nodiscard]] std::optional<OrderLine> propose_line(const Product& product, const Forecast& forecast,
                                                    RestockPolicy policy);

}  // namespace stepgraph::shop
