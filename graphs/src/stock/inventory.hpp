#pragma once

#include "../files/export.hpp"

namespace stepgraph::shop {

struct StockItem {
  std::string title;
  std::optional<std::int64_t> available;  ///< Empty if no row gives a number. An oversold row counts as 0.
  std::int64_t inbound = 0;
  Terms terms;
  bool is_kept_here = false;
};

struct Inventory {
  std::map<std::string, StockItem> items;  ///< By SKU, with all its rows added up.
  Remarks remarks;

  [[nodiscard]] StockTotals totals() const;
};

/// A stock file that was saved before this day is stale.
[[nodiscard]] inline Date stock_fresh_from(const Reading& reading) {
  return reading.input.date.value_or(reading.today()) - std::chrono::days{3};
}

/// Where a SKU's location is in several files, only the last of them counts, however each spells the SKU. Among files
/// of one format, a row with no location stands for all locations.
[[nodiscard]] Inventory read_inventory(std::span<const Export> files, const Reading& reading);

}  // namespace stepgraph::shop
