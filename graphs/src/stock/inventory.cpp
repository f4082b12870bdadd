#include "inventory.hpp"

#include <ranges>
#include <set>

#include "../files/table.hpp"

namespace stepgraph::shop {
namespace {

/// The newest file is read first, so a term that is known stays.
void read_terms(Table& table, Terms& terms) {
  const auto read = [&](Column column, std::optional<int>& term, std::int64_t most) {
    const std::optional<std::int64_t> value = table.count(column);
    if (value && (*value < 0 || *value > most)) table.fail(column, concat("is not from 0 to ", most));
    if (value && !term) term = static_cast<int>(*value);
  };
  read(Column::lead_time, terms.lead_time, 365);
  read(Column::min_order, terms.min_order, 1'000'000);
  read(Column::case_pack, terms.case_pack, 1'000'000);
  const std::optional<Decimal> cost = table.number(Column::unit_cost);
  if (cost && terms.unit_cost.empty()) terms.unit_cost = cost->text();
}

/// The file that has the say on each SKU's location: the first that is asked about.
class Claims {
 public:
  bool grant(std::string_view sku, const Table& row, const Export& file) {
    return files_.emplace(std::pair(loose_sku(sku), row.text(Column::location)), &file).first->second == &file;
  }

 private:
  std::map<std::pair<std::string, std::string>, const Export*> files_;
};

}  // namespace

StockTotals Inventory::totals() const {
  StockTotals sum{.skus = std::ssize(items)};
  for (const auto& [sku, item] : items) {
    sum.available += item.available.value_or(0);
    sum.inbound += item.inbound;
    sum.skus_at_zero += item.available == 0 ? 1 : 0;
    sum.skus_unknown += item.available ? 0 : 1;
  }
  return sum;
}

Inventory read_inventory(std::span<const Export> files, const Reading& reading) {
  Inventory inventory;
  Claims on_available;
  Claims on_inbound;
  std::set<std::string> repeated;
  std::set<std::string> replaced;
  std::set<std::string> oversold;
  for (const Export& file : files | std::views::reverse) {
    Table table(file, find_layout(file, FileKind::inventory, reading.input.formats), reading);
    const Table::Rule elsewhere(table.format().elsewhere);
    std::set<std::pair<std::string, std::string>> places;
    while (table.next_row()) {
      if (table.is_skipped()) continue;
      if (!table.reaches(Column::available)) table.fail(Column::available, "");
      const std::string sku(table.product());
      const std::vector<std::int64_t> counts = table.known_counts(Column::available);
      if (!counts.empty() && !on_available.grant(sku, table, file)) {
        replaced.insert(sku);
        continue;
      }
      if (!counts.empty() && !places.emplace(sku, table.text(Column::location)).second) repeated.insert(sku);
      StockItem& item = inventory.items[sku];
      item.is_kept_here |= !elsewhere.matches(table);
      if (item.title.empty()) item.title = table.text(Column::title);
      for (const std::int64_t units : counts) {
        item.available = item.available.value_or(0) + std::max<std::int64_t>(units, 0);
        if (units < 0) oversold.insert(sku);
      }
      for (const std::int64_t units : table.known_counts(Column::inbound))
        item.inbound += on_inbound.grant(sku, table, file) ? std::max<std::int64_t>(units, 0) : 0;
      read_terms(table, item.terms);
    }
    if (table.summary().rows == 0)
      throw Error(Errc::invalid_input, concat(file.origin.text(), " has a header but no rows"));
    FileRead& read = *inventory.remarks.files.insert(inventory.remarks.files.begin(), table.summary());
    if (places.empty() && &file != &files.back()) read.freshness = Freshness::superseded;
  }

  const auto warn = [&](const std::set<std::string>& skus, const std::string& what) {
    if (!skus.empty()) inventory.remarks.warnings.push_back(mention(what, {skus.begin(), skus.end()}));
  };
  warn(repeated, reading.say("Listed twice at one location, and added up", "同じ拠点に重複があり、合算しました"));
  warn(replaced, reading.say("In several stock files, of which the newest counts",
                             "複数の在庫ファイルにあり、最新のファイルを採用しました"));
  warn(oversold, reading.say("Oversold, and counted as 0", "在庫がマイナスのため 0 としました"));
  return inventory;
}

}  // namespace stepgraph::shop
