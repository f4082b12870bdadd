#include "sales.hpp"

#include <ranges>
#include <set>
#include <unordered_set>

#include "table.hpp"

namespace stepgraph::shop {
namespace {

using Codes = std::unordered_set<std::string>;

std::optional<SaleLine> read_line(Table& table) {
  const Format& format = table.format();
  SaleLine line{.date = table.date(Role::date),
                .sku = table.code(Role::sku),
                .title = table.text(Role::title),
                .quantity = 1,
                .is_refund = false,
                .unit_price = table.number(Role::price),
                .currency = table.text(Role::currency)};
  if (table.has(Role::quantity)) {
    const std::optional<std::int64_t> quantity = table.count(Role::quantity);
    if (!quantity) table.fail(Role::quantity, "");
    line.quantity = *quantity;
  }
  if (format.priced_lines_only && !line.unit_price && table.has(Role::price)) table.fail(Role::price, "");
  line.is_refund = format.refund_prefix.empty()
                       ? line.quantity < 0
                       : upper_case(table.text(Role::order).substr(0, format.refund_prefix.size())) ==
                             upper_case(format.refund_prefix);
  if (line.is_refund) line.quantity = std::abs(line.quantity);
  if (line.quantity <= 0 || (format.priced_lines_only && line.unit_price <= Decimal{})) return std::nullopt;
  return line;
}

}  // namespace

SalesRead read_sales(std::span<const std::filesystem::path> files, const ReadOptions& options, const Skus& ignored,
                     const std::function<void(const SaleLine&)>& receive) {
  Codes ignored_codes;
  for (const std::string& sku : ignored) ignored_codes.insert(upper_case(sku));
  SalesRead result;
  for (const std::filesystem::path& file : files)
    result.folded_case |= find_layout(file, FileKind::sales, options).format.fold_sku_case;

  Codes later_orders;
  std::set<std::filesystem::path> read;
  std::set<Date> later_days_without_ids;
  for (const std::filesystem::path& file : files | std::views::reverse) {
    if (!read.insert(std::filesystem::canonical(file)).second) continue;
    Table table(file, FileKind::sales, options);
    Codes orders;
    std::set<Date> days_without_ids;
    while (table.next_row()) {
      if (const std::string order(files.size() > 1 ? table.text(Role::order) : ""); !order.empty()) {
        if (later_orders.contains(order)) continue;
        orders.insert(order);
      }
      std::optional<SaleLine> line = table.is_skipped() ? std::nullopt : read_line(table);
      if (!line) continue;
      const std::string code = upper_case(line->sku);
      if (ignored_codes.contains(code)) continue;
      if (result.folded_case) line->sku = code;
      if (files.size() > 1 && table.text(Role::order).empty()) days_without_ids.insert(line->date);
      receive(*line);
    }
    later_orders.merge(orders);
    later_days_without_ids.merge(days_without_ids);
    if (days_without_ids.empty()) continue;
    result.warnings.push_back(
        concat(file.filename().string(), " shares ", days_without_ids.size(),
               " days with a later file, and has no order ids to tell repeats by, so both were counted."));
  }
  return result;
}

}  // namespace stepgraph::shop
