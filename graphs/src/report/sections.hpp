#pragma once

#include "document.hpp"

namespace stepgraph::shop {

/// All that the state holds, as a report with no title.
[[nodiscard]] Document compose(const State& state);

/// Two or three things to do today, the most pressing first.
[[nodiscard]] std::vector<std::string> recommend(const State& state);
/// Those of them that a run with no daily report must tell too: stale files, and proposals that still wait.
[[nodiscard]] std::vector<std::string> reminders(const State& state);

/// Its lines, units and cost, in a sentence or three.
[[nodiscard]] std::string proposal_totals(const State& state);
[[nodiscard]] std::string describe(const Anomaly& anomaly, const Say& say);
/// The SKU, and its title if it has one.
[[nodiscard]] std::string product_name(const std::string& sku, const std::string& title);

// The parts of `compose`.
void add_sales(Document& document, const State& state);
void add_stock(Document& document, const State& state);
void add_reviews(Document& document, const State& state);

}  // namespace stepgraph::shop
