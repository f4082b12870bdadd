#include "stock.hpp"

#include <set>

#include "table.hpp"

namespace stepgraph::shop {
namespace {

std::string key_of(const Table& table) {
  if (!table.text(Role::sku).empty() || table.text(Role::handle).empty()) return std::string(table.code(Role::sku));
  std::string key(table.code(Role::handle));
  for (const Role option : {Role::option1, Role::option2, Role::option3}) {
    if (!table.text(option).empty()) key += concat(" / ", table.text(option));
  }
  return key;
}

std::optional<std::int64_t> read_units(Table& table, Role role) {
  const std::string word = keyword(table.text(role));
  const bool unknown = word == "notstocked" || word == "nottracked" || word == "na" || table.text(role) == "-";
  return unknown ? std::nullopt : table.count(role);
}

}  // namespace

Stock read_stock(const std::filesystem::path& file, const ReadOptions& options) {
  Stock stock;
  std::set<std::pair<std::string, std::string>> places;
  std::set<std::string> repeated;
  std::set<std::string> oversold;
  for (Table table(file, FileKind::stock, options); table.next_row();) {
    if (table.is_skipped()) continue;
    if (!table.reaches(Role::available)) table.fail(Role::available, "");
    const std::string key = key_of(table);
    StockItem& item = stock.items[key];
    if (item.title.empty()) item.title = table.text(Role::title);
    if (const std::optional<std::int64_t> available = read_units(table, Role::available)) {
      item.available = item.available.value_or(0) + std::max<std::int64_t>(*available, 0);
      if (*available < 0) oversold.insert(key);
      if (!places.emplace(key, table.text(Role::location)).second) repeated.insert(key);
    }
    item.inbound += std::max<std::int64_t>(read_units(table, Role::inbound).value_or(0), 0);
  }
  if (stock.items.empty()) throw Error(Errc::invalid_input, concat(file.string(), " has a header but no rows"));
  if (!repeated.empty())
    stock.warnings.push_back(mention("Listed twice at one location, and added up", {repeated.begin(), repeated.end()}));
  if (!oversold.empty())
    stock.warnings.push_back(mention("Oversold, and counted as 0", {oversold.begin(), oversold.end()}));
  return stock;
}

std::string mention(std::string_view what, const std::vector<std::string>& skus) {
  constexpr std::size_t shown = 8;
  if (skus.empty()) return {};
  return concat(what, " (", skus.size(), "): ", join(std::span(skus).first(std::min(shown, skus.size()))),
                skus.size() > shown ? ", ..." : "");
}

}  // namespace stepgraph::shop
