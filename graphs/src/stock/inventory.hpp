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

/// Where a SKU's location is in several files, only the last of them counts, however each spells the SKU.
[[nodiscard]] Inventory read_inventory(std::span<const Export> files, const Reading& reading);

}  // namespace stepgraph::shop
