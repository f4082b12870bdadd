#pragma once

#include <functional>

#include "cells.hpp"
#include "layout.hpp"

namespace stepgraph::shop {

/// A line that its format counts. The texts last only for the call that receives it.
struct SaleLine {
  Date date;
  std::string_view sku;
  std::string_view title;
  std::int64_t quantity;  ///< Above zero.
  bool is_refund;
  std::optional<Decimal> unit_price;
  std::string_view currency;
};

struct SalesRead {
  /// SKUs were put in upper case, as their format asks, so other files' SKUs must be compared in upper case too.
  bool folded_case = false;
  std::vector<std::string> warnings;
};

/// Where an order is in several files, only the last of them counts.
SalesRead read_sales(std::span<const std::filesystem::path> files, const ReadOptions& options, const Skus& ignored,
                     const std::function<void(const SaleLine&)>& receive);

}  // namespace stepgraph::shop
