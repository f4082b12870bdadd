#include "catalog.hpp"

#include <set>
#include <unordered_map>

#include "files/sales.hpp"
#include "files/stock.hpp"
#include "restock.hpp"

namespace stepgraph::shop {
namespace {

using std::chrono::days;
using S = InventoryAlert;

/// A refund of exactly an earlier line's quantity within this time is taken to cancel that line.
constexpr days cancellation_window{7};
constexpr days stale_after{3};
constexpr std::size_t days_of_an_established_seller = 5;
constexpr days window_of_a_rare_seller{56};

/// One SKU's lines, as quantity and date, so that sorting brings a sale and its cancellation together.
struct Ledger {
  std::vector<std::pair<std::int64_t, Date>> sales;
  std::vector<std::pair<std::int64_t, Date>> refunds;
  Date latest = Date::min();
  std::string title;
  std::optional<Decimal> price;
  std::string currency;

  void add(const SaleLine& line) {
    (line.is_refund ? refunds : sales).emplace_back(line.quantity, line.date);
    if (line.is_refund || line.date < latest) return;
    latest = line.date;
    price = line.unit_price;
    currency = line.currency;
    if (!line.title.empty()) title = line.title;
  }

  void drop_cancelled() {
    std::ranges::sort(sales);
    std::ranges::sort(refunds);
    std::vector<std::pair<std::int64_t, Date>> kept;
    auto sale = sales.begin();
    for (const auto& refund : refunds) {
      for (; sale != sales.end() && *sale <= refund; ++sale) kept.push_back(*sale);
      if (!kept.empty() && kept.back().first == refund.first &&
          refund.second - kept.back().second <= cancellation_window)
        kept.pop_back();
    }
    kept.insert(kept.end(), sale, sales.end());
    sales = std::move(kept);
  }
};

void require(bool holds, std::string_view message) {
  if (!holds) throw Error(Errc::invalid_input, std::string(message));
}

void check_input(const S& input) {
  require(!input.sales.empty(), "--sales is missing: name a sales export");
  require(!input.inventory.empty(), "--inventory is missing: name a stock export");
  require(input.horizon >= 1 && input.horizon <= 365, "--horizon must be 1 to 365 days");
  require(input.lead_time >= 0 && input.lead_time <= 365, "--lead-time must be 0 to 365 days");
  const bool is_code = input.currency.size() == 3 &&
                       std::ranges::all_of(input.currency, [](unsigned char c) { return std::isalpha(c) != 0; });
  require(input.currency.empty() || is_code, "--currency must be a three-letter code, such as GBP");
  std::filesystem::path existing = std::filesystem::absolute(input.out.empty() ? "." : input.out);
  while (!std::filesystem::exists(existing)) existing = existing.parent_path();
  require(std::filesystem::is_directory(existing),
          concat("--out must be a folder, but ", existing.string(), " is a file"));
}

StockTotals add_up(const Stock& stock) {
  StockTotals totals{.skus = std::ssize(stock.items)};
  for (const auto& [sku, item] : stock.items) {
    totals.available += item.available.value_or(0);
    totals.inbound += item.inbound;
    totals.skus_at_zero += item.available == 0 ? 1 : 0;
    totals.skus_unknown += item.available ? 0 : 1;
  }
  return totals;
}

Product summarize_sales(const std::string& sku, const Ledger& ledger, Date first_day, Date as_of,
                        const std::string& default_currency) {
  Product product{.sku = sku, .title = ledger.title};
  const Date first_sale = std::ranges::min(ledger.sales, {}, &std::pair<std::int64_t, Date>::second).second;
  // One sale yesterday is not one sale a day. A product that sold on few days is measured over the shop's last weeks.
  std::set<Date> selling_days;
  for (auto sale = ledger.sales.begin();
       sale != ledger.sales.end() && selling_days.size() < days_of_an_established_seller; ++sale) {
    selling_days.insert(sale->second);
  }
  const bool established = selling_days.size() == days_of_an_established_seller;
  const Date since =
      established ? first_sale : std::min(first_sale, std::max(first_day, as_of - window_of_a_rare_seller + days{1}));
  product.days_on_sale = static_cast<int>((as_of - since).count()) + 1;
  product.weeks.resize(std::min(history_weeks, static_cast<std::size_t>(product.days_on_sale + 6) / 7));
  for (const auto& [quantity, date] : ledger.sales) {
    if (const auto week = static_cast<std::size_t>((as_of - date).count() / 7); week < product.weeks.size())
      product.weeks[week] += quantity;
  }
  const std::string currency = upper_case(ledger.currency.empty() ? default_currency : ledger.currency);
  if (ledger.price) product.price = concat(ledger.price->text(), currency.empty() ? "" : " ", currency);
  return product;
}

/// Gives each product its stock, and returns the listed SKUs that never sold. Spellings of one SKU add up.
std::vector<std::string> attach_stock(std::map<std::string, Product>& products, const Stock& stock, bool fold_case,
                                      std::set<std::string>& listed) {
  std::vector<std::string> unsold;
  for (const auto& [sku, item] : stock.items) {
    const auto found = products.find(fold_case ? upper_case(sku) : sku);
    if (found == products.end()) {
      unsold.push_back(sku);
      continue;
    }
    Product& product = found->second;
    if (listed.insert(found->first).second) product.sku = sku;
    if (!item.title.empty()) product.title = item.title;
    if (item.available) product.available = product.available.value_or(0) + *item.available;
    product.inbound += item.inbound;
  }
  return unsold;
}

}  // namespace

Update<S> load_catalog(const S& input) {
  check_input(input);
  const ReadOptions options{input.encoding, input.date_order, input.decimal_mark, input.formats};
  const Stock stock = read_stock(input.inventory, options);

  std::unordered_map<std::string, Ledger> ledgers;
  Date first_day = Date::max();
  Date last_day = Date::min();
  SalesRead read = read_sales(input.sales, options, input.ignore_skus, [&](const SaleLine& line) {
    if (input.date && line.date > *input.date) return;
    ledgers[std::string(line.sku)].add(line);
    first_day = std::min(first_day, line.date);
    last_day = std::max(last_day, line.date);
  });
  require(!ledgers.empty(), concat(input.sales.front().string(), " has no sales",
                                   input.date ? " on or before " + format_date(*input.date) : ""));
  const Date as_of = input.date.value_or(last_day);

  std::vector<std::string> warnings = std::move(read.warnings);
  warnings.insert(warnings.end(), stock.warnings.begin(), stock.warnings.end());
  // No data is not the same as no sales.
  const Date counted_to = as_of - last_day > stale_after ? last_day : as_of;
  if (counted_to != as_of)
    warnings.push_back(concat("The sales end on ", format_date(last_day), ", so demand is measured up to that day."));

  std::map<std::string, Product> by_sku;
  for (auto& [sku, ledger] : ledgers) {
    ledger.drop_cancelled();
    if (!ledger.sales.empty()) by_sku[sku] = summarize_sales(sku, ledger, first_day, counted_to, input.currency);
  }
  std::set<std::string> listed;
  std::vector<std::string> unsold = attach_stock(by_sku, stock, read.folded_case, listed);
  std::vector<std::string> unlisted;
  std::vector<Product> products;
  for (auto& [sku, product] : by_sku) {
    if (!listed.contains(sku)) unlisted.push_back(sku);
    products.push_back(std::move(product));
  }
  if (listed.empty())
    warnings.emplace_back("No SKU is in both the sales and the inventory, so no stock could be checked.");

  return update(&S::as_of, as_of)
      .set(&S::out, std::filesystem::absolute(input.out.empty() ? "." : input.out).lexically_normal())
      .set(&S::stock, add_up(stock))
      .set(&S::products, std::move(products))
      .set(&S::sold_but_not_listed, std::move(unlisted))
      .set(&S::listed_but_not_sold, std::move(unsold))
      .set(&S::warnings, std::move(warnings))
      .set(&S::forecasts, {})
      .set(&S::proposal, {})
      .set(&S::order_file, {});
}

}  // namespace stepgraph::shop
