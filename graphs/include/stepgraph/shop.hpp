#pragma once

#include <stepgraph/shop_state.hpp>
#include <stepgraph/state_graph.hpp>

// The ready graphs. Each takes its notifiers, and its model if there is one, from the configuration. All but the daily
// report need a store in `CompileOptions`, and the two that order stock need a checkpointer.

namespace stepgraph::shop {

/// A day's sales, anomalies, and stock and review warnings, as Markdown and HTML.
[[nodiscard]] StateGraph<State> daily_report(const Config& config);
/// Forecasts demand and, if stock is short, proposes a restock that becomes a purchase order on approval.
[[nodiscard]] StateGraph<State> inventory_alert(const Config& config);
/// Classifies the reviews that it has not seen before, and raises an alert about those that matter.
[[nodiscard]] StateGraph<State> review_monitor(const Config& config);
/// The three in one digest, and then the restock's gate.
[[nodiscard]] StateGraph<State> operations(const Config& config);

/// One review, by the built-in vocabulary.
[[nodiscard]] Finding classify_review(std::string_view text, std::optional<double> rating = {});

/// Whatever a run of one of them has found, for a terminal.
[[nodiscard]] std::string summarize(const State& state);

}  // namespace stepgraph::shop
