#pragma once

#include "layout.hpp"

namespace stepgraph::shop {

struct StockItem {
  std::string title;
  std::optional<std::int64_t> available;  ///< Empty if no row gives a number. An oversold row counts as 0.
  std::int64_t inbound = 0;
};

struct Stock {
  std::map<std::string, StockItem> items;  ///< By SKU, with all its rows added up.
  std::vector<std::string> warnings;
};

[[nodiscard]] Stock read_stock(const std::filesystem::path& file, const ReadOptions& options);

/// `what`, and the first few of `skus`. Empty if there are none.
[[nodiscard]] std::string mention(std::string_view what, const std::vector<std::string>& skus);

}  // namespace stepgraph::shop
