#pragma once

#include <stepgraph/shop_files.hpp>
#include <stepgraph/state_graph.hpp>

namespace stepgraph::shop {

struct StockTotals {
  std::int64_t skus = 0;
  std::int64_t available = 0;
  std::int64_t inbound = 0;
  std::int64_t skus_at_zero = 0;
  std::int64_t skus_unknown = 0;
};
BOOST_DESCRIBE_STRUCT(StockTotals, (), (skus, available, inbound, skus_at_zero, skus_unknown))

/// A SKU that has sold: its stock, and a summary of its sales.
struct Product {
  std::string sku{};
  std::string title{};
  std::optional<std::int64_t> available{};  ///< Empty if the inventory does not say.
  std::int64_t inbound = 0;
  int days_on_sale = 0;               ///< The days that its sales are spread over, up to the as-of date.
  std::vector<std::int64_t> weeks{};  ///< Units in each seven days up to the as-of date, newest first.
  std::string price{};                ///< Of its latest sale, with the currency if that is known.
};
BOOST_DESCRIBE_STRUCT(Product, (), (sku, title, available, inbound, days_on_sale, weeks, price))

struct Forecast {
  std::string sku{};
  double units = 0;          ///< Over the horizon.
  double weekly_spread = 0;  ///< The standard deviation of a week's units.
  /// It is out of stock and has stopped selling, so the forecast rests on the weeks before that.
  bool sales_stopped = false;
};
BOOST_DESCRIBE_STRUCT(Forecast, (), (sku, units, weekly_spread, sales_stopped))

struct OrderLine {
  std::string sku{};
  std::string title{};
  std::uint32_t quantity = 0;  ///< An approver sets it to 0 to strike the line.
  std::int64_t available = 0;
  std::int64_t inbound = 0;
  double forecast = 0;
  double days_of_cover = 0;
  std::string selling_price{};
  std::string note{};
};
BOOST_DESCRIBE_STRUCT(OrderLine, (),
                      (sku, title, quantity, available, inbound, forecast, days_of_cover, selling_price, note))

struct InventoryAlert {
  // Input; docs/inventory-alert.md describes each.
  std::vector<std::filesystem::path> sales;
  std::filesystem::path inventory;
  std::optional<Date> date;
  int horizon = 28;
  int lead_time = 14;
  std::string currency;
  Skus ignore_skus;
  std::filesystem::path out;
  std::string encoding;
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  std::vector<Format> formats;

  Date as_of;
  StockTotals stock;
  std::vector<std::string> sold_but_not_listed;
  std::vector<std::string> listed_but_not_sold;
  std::vector<std::string> warnings;
  std::vector<Product> products;  ///< Emptied once the proposal is made.
  std::int64_t skus_at_risk = 0;
  std::vector<Forecast> forecasts;
  std::vector<OrderLine> proposal;
  std::filesystem::path order_file;
};
BOOST_DESCRIBE_STRUCT(InventoryAlert, (),
                      (sales, inventory, date, horizon, lead_time, currency, ignore_skus, out, encoding, date_order,
                       decimal_mark, formats, as_of, stock, sold_but_not_listed, listed_but_not_sold, warnings,
                       products, skus_at_risk, forecasts, proposal, order_file))

/// Checks stock against sales and, if any is short, proposes a restock that becomes a purchase order on approval.
[[nodiscard]] StateGraph<InventoryAlert> inventory_alert();

/// The stock figures and the proposal, for people.
[[nodiscard]] std::string summarize(const InventoryAlert& state);

}  // namespace stepgraph::shop
