#pragma once

#include <stepgraph/inventory_alert.hpp>

#include "support/process.hpp"

namespace testing {

namespace shop = sg::shop;

/// Runs the inventory alert on files with the given text.
struct Shop {
  using S = shop::InventoryAlert;

  TempDir folder;
  sg::CompiledGraph<S> graph = shop::inventory_alert().compile({.checkpointer = sg::memory_checkpointer()});

  [[nodiscard]] sg::Result<S> run(const std::string& sales, const std::string& stock, sg::Update<S> more = {}) const {
    return graph.invoke(std::move(more)
                            .set(&S::sales, {folder.write("sales.csv", sales)})
                            .set(&S::inventory, folder.write("stock.csv", stock))
                            .set(&S::out, folder / "out"));
  }
};

/// `units` of a SKU on each day from `first` to `last`, counted from 1 January 2027.
inline std::string daily(const std::string& sku, int units, int first, int last) {
  std::string rows;
  for (int day = first; day <= last; ++day) {
    rows += sg::concat(sg::format_date(sg::Date(std::chrono::year(2027) / 1 / 1) + std::chrono::days(day)), ',', sku,
                       ',', units, '\n');
  }
  return rows;
}

inline const std::string sales_header = "date,sku,quantity\n";

}  // namespace testing
