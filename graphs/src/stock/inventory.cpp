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
  const Export* grant(std::string_view sku, const Table& row, const Export& file) {
    const std::string& format = row.format().name;
    Claim own{&file, format.starts_with("plain_") ? "plain" : format, std::string(row.text(Column::location))};
    std::vector<Claim>& claims = by_sku_[loose_sku(sku)];
    const auto found = std::ranges::find_if(claims, [&](const Claim& other) {
      return other.location == own.location ||
             (other.file != own.file && other.format == own.format && (other.location.empty() || own.location.empty()));
    });
    return found != claims.end() ? found->file : claims.emplace_back(std::move(own)).file;
  }

 private:
  struct Claim {
    const Export* file;
    std::string format;
    std::string location;
  };
  std::map<std::string, std::vector<Claim>> by_sku_;
};

using Skus = std::set<std::string>;
/// By the file whose counts were taken.
using Replaced = std::map<const Export*, Skus>;

/// Whether the names differ only in numbers and punctuation, as those of one export on two days do.
bool are_named_alike(const Export& one, const Export& other) {
  const auto words = [](const Export& file) {
    std::string name = keyword(std::filesystem::path(file.origin.file_name()).stem().string());
    std::erase_if(name, is_digit);
    return name;
  };
  return words(one) == words(other);
}

/// What to do about a file of which newer ones replace some counts, and whose other counts are those of `kept`.
void advise_on_replaced(FileRead& read, const Export& file, const Replaced& replaced, const Skus& kept,
                        const Reading& reading) {
  const Time now = reading.intake.now;
  for (const auto& [winner, skus] : replaced) {
    const auto apart = std::chrono::abs(winner->saved.value_or(now) - file.saved.value_or(now));
    if (apart > std::chrono::hours{12} || are_named_alike(file, *winner)) continue;
    return advise(read, reading.say("The counts of {} replace those of {}. If these are two places, give each file a "
                                    "`location` column, so that they add up.",
                                    "{} の在庫数で {} の在庫数を置き換えました。別の拠点なら、合算されるよう両方に "
                                    "location 列を追加してください。",
                                    winner->origin.file_name(), read.name));
  }
  if (replaced.empty() || kept.empty() || !read.saved_on || *read.saved_on >= stock_fresh_from(reading)) return;
  advise(read,
         mention(reading.say("Remove {}, an old snapshot. It alone lists these SKUs, whose counts may be wrong",
                             "古い在庫ファイル {} を削除してください。このファイルにしかなく、在庫数が不確かな SKU",
                             read.name),
                 {kept.begin(), kept.end()}) +
             reading.say(".", "。"));
}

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
  Skus repeated;
  Skus oversold;
  const auto warn = [&](const Skus& skus, const std::string& what) {
    if (!skus.empty()) inventory.remarks.warnings.push_back(mention(what, {skus.begin(), skus.end()}));
  };
  Replaced all_replaced;
  for (const Export& file : files | std::views::reverse) {
    Table table(file, find_layout(file, FileKind::inventory, reading.input.formats), reading);
    const Table::Rule elsewhere(table.format().elsewhere);
    std::set<std::pair<std::string, std::string>> places;
    Skus kept;
    Replaced replaced;
    while (table.next_row()) {
      if (table.is_skipped()) continue;
      if (!table.reaches(Column::available)) table.fail(Column::available, "");
      const std::string sku(table.product());
      const std::vector<std::int64_t> counts = table.known_counts(Column::available);
      if (const Export* winner = counts.empty() ? &file : on_available.grant(sku, table, file); winner != &file) {
        replaced[winner].insert(sku);
        all_replaced[winner].insert(sku);
        continue;
      }
      if (!counts.empty()) kept.insert(sku);
      if (!counts.empty() && !places.emplace(sku, table.text(Column::location)).second) repeated.insert(sku);
      StockItem& item = inventory.items[sku];
      item.is_kept_here |= !elsewhere.matches(table);
      if (item.title.empty()) item.title = table.text(Column::title);
      for (const std::int64_t units : counts) {
        item.available = item.available.value_or(0) + std::max<std::int64_t>(units, 0);
        if (units < 0) oversold.insert(sku);
      }
      for (const std::int64_t units : table.known_counts(Column::inbound))
        item.inbound += on_inbound.grant(sku, table, file) == &file ? std::max<std::int64_t>(units, 0) : 0;
      read_terms(table, item.terms);
    }
    if (table.summary().rows == 0)
      throw Error(Errc::invalid_input, concat(file.origin.text(), " has a header but no rows"));
    FileRead& read = *inventory.remarks.files.insert(inventory.remarks.files.begin(), table.summary());
    if (places.empty() && &file != &files.back()) read.freshness = Freshness::superseded;
    advise_on_replaced(read, file, replaced, kept, reading);
  }

  warn(repeated, reading.say("Listed twice at one location, and added up", "同じ拠点に重複があり、合算しました"));
  for (const auto& [winner, skus] : all_replaced) {
    warn(skus, reading.say("In several stock files, of which {} counts", "複数の在庫ファイルにあり、{} を採用しました",
                           winner->origin.file_name()));
  }
  warn(oversold, reading.say("Oversold, and counted as 0", "在庫がマイナスのため 0 としました"));
  return inventory;
}

}  // namespace stepgraph::shop
