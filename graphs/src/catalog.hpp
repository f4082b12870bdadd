#pragma once

#include <stepgraph/inventory_alert.hpp>

namespace stepgraph::shop {

/// Checks the input and reads its files into summaries. Throws `Errc::invalid_input`.
[[nodiscard]] Update<InventoryAlert> load_catalog(const InventoryAlert& input);

}  // namespace stepgraph::shop
