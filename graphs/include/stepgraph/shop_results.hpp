#pragma once

#include <stepgraph/shop_files.hpp>

// What the ready graphs work out. These are summaries: no graph keeps the rows of a file.

namespace stepgraph::shop {

enum class Severity { critical, warning, info };
BOOST_DESCRIBE_ENUM(Severity, critical, warning, info)

enum class Freshness {
  current,
  superseded,  ///< A newer file carries on its rows, or replaces all its stock, so its age does not matter.
  stale,
};
BOOST_DESCRIBE_ENUM(Freshness, current, superseded, stale)

struct FileRead {
  std::string name{};
  FileKind kind = FileKind::sales;
  std::string format{};
  std::int64_t rows = 0;
  std::optional<Date> first_day{};
  std::optional<Date> last_day{};
  std::string last_time{};         ///< Of its latest row, such as "12:50". Empty if it has no times.
  std::optional<Date> saved_on{};  ///< Empty for a download or a pipe.
  std::string saved_time{};
  /// Of sales: the day before `last_day` if it has only part of that, and a later one if it is quiet as usual.
  std::optional<Date> whole_until{};
  Freshness freshness = Freshness::current;
  std::string advice{};  ///< What to do about it, other than to export it again.
};
BOOST_DESCRIBE_STRUCT(FileRead, (),
                      (name, kind, format, rows, first_day, last_day, last_time, saved_on, saved_time, whole_until,
                       freshness, advice))

// Sales

/// Exact decimals by currency, without those that are zero. "XXX" is a currency that nothing named.
using Money = std::map<std::string, std::string>;

/// An empty figure is one that the files cannot tell.
struct Figures {
  std::optional<Money> revenue{};  ///< Before discounts and refunds, which are positive.
  Money discounts{};
  Money refunds{};
  std::optional<std::int64_t> orders{};
  std::int64_t units = 0;
  std::optional<std::string> top_sku{};
  std::optional<std::int64_t> top_sku_units{};
};
BOOST_DESCRIBE_STRUCT(Figures, (), (revenue, discounts, refunds, orders, units, top_sku, top_sku_units))

struct DaySales {
  Date date{};
  std::map<std::string, double> revenue{};
  std::int64_t units = 0;
  std::int64_t lines = 0;
};
BOOST_DESCRIBE_STRUCT(DaySales, (), (date, revenue, units, lines))

struct ProductSales {
  std::string sku{};
  std::string title{};
  std::int64_t units = 0;
  Money revenue{};
  std::vector<std::int64_t> usual_units{};  ///< On each of `SalesDetail::usual_days`.
  std::optional<std::int64_t> available{};  ///< Of a top product, if the inventory says.
};
BOOST_DESCRIBE_STRUCT(ProductSales, (), (sku, title, units, revenue, usual_units, available))

/// Of the report's day or, if the files have no such day, of all their rows.
struct SalesDetail {
  Money net{};
  Money order_value{};
  std::vector<ProductSales> top_products{};
  std::optional<Figures> last_week{};
  std::optional<Figures> last_year{};   ///< 52 weeks before, so on the same weekday.
  std::vector<DaySales> days{};         ///< Those of the last five weeks that the files cover.
  std::vector<Date> usual_days{};       ///< What anomalies are measured against.
  std::vector<DaySales> compared{};     ///< Those days and then this one, without the sources that lack this one.
  std::vector<ProductSales> watched{};  ///< Those that sell enough to have anomalies. Emptied once they are found.
};
BOOST_DESCRIBE_STRUCT(SalesDetail, (),
                      (net, order_value, top_products, last_week, last_year, days, usual_days, compared, watched))

enum class AnomalyKind { fall, spike, refunds };
BOOST_DESCRIBE_ENUM(AnomalyKind, fall, spike, refunds)

struct Anomaly {
  AnomalyKind kind = AnomalyKind::fall;
  Severity severity = Severity::warning;
  std::string sku{};  ///< Empty for the whole shop.
  std::string title{};
  std::string currency{};  ///< Empty if the figures are units.
  double value = 0;
  double usual = 0;            ///< For refunds, the day's revenue.
  bool may_be_chance = false;  ///< The day had no order, in a shop that takes only one or two.
};
BOOST_DESCRIBE_STRUCT(Anomaly, (), (kind, severity, sku, title, currency, value, usual, may_be_chance))

// Stock

struct StockTotals {
  std::int64_t skus = 0;
  std::int64_t available = 0;
  std::int64_t inbound = 0;
  std::int64_t skus_at_zero = 0;
  std::int64_t skus_unknown = 0;
};
BOOST_DESCRIBE_STRUCT(StockTotals, (), (skus, available, inbound, skus_at_zero, skus_unknown))

/// How one SKU is bought.
struct Terms {
  std::optional<int> lead_time{};
  std::optional<int> min_order{};
  std::optional<int> case_pack{};
  std::string unit_cost{};  ///< An exact decimal.
};
BOOST_DESCRIBE_STRUCT(Terms, (), (lead_time, min_order, case_pack, unit_cost))

/// Part of an earlier proposal that was approved, or still waits.
struct OpenOrder {
  std::string sku{};
  std::int64_t quantity = 0;
  Date due{};
  std::string request{};  ///< The one that waits for a decision. Empty once approved.
  Date proposed_on{};     ///< The day that its run was for.
  bool is_needed = true;  ///< False if it waits, and the stock no longer calls for it.
};
BOOST_DESCRIBE_STRUCT(OpenOrder, (), (sku, quantity, due, request, proposed_on, is_needed))

/// A SKU that has sold: its stock, and its demand in units a day.
struct Product {
  std::string sku{};
  std::string title{};
  std::optional<std::int64_t> available{};  ///< Empty if the inventory does not say.
  std::int64_t inbound = 0;
  Terms terms{};
  double recent = 0;    ///< With outsized days capped.
  double uncapped = 0;  ///< The same with only freak days capped.
  double usual = 0;     ///< Capped, over a longer time.
  double weekly_spread = 0;
  bool sales_stopped = false;
};
BOOST_DESCRIBE_STRUCT(Product, (),
                      (sku, title, available, inbound, terms, recent, uncapped, usual, weekly_spread, sales_stopped))

struct Forecast {
  std::string sku{};
  double units = 0;  ///< Over the horizon.
  double low = 0;
  double high = 0;
  double trend = 0;  ///< Recent demand against the longer run: 0.25 is a quarter more.
  /// It is out of stock and has stopped selling, so the forecast rests on the time before that.
  bool sales_stopped = false;
};
BOOST_DESCRIBE_STRUCT(Forecast, (), (sku, units, low, high, trend, sales_stopped))

/// A SKU in demand whose sellable stock ends within a week.
struct StockAlert {
  std::string sku{};
  std::string title{};
  Severity severity = Severity::warning;
  double days_of_cover = 0;
  std::int64_t available = 0;
  std::int64_t inbound = 0;
  double forecast = 0;
};
BOOST_DESCRIBE_STRUCT(StockAlert, (), (sku, title, severity, days_of_cover, available, inbound, forecast))

struct OrderLine {
  std::string sku{};
  std::string title{};
  std::uint32_t quantity = 0;  ///< An approver sets it to 0 to strike the line.
  Severity severity = Severity::info;
  double days_of_cover = 0;
  double forecast = 0;
  std::uint16_t lead_time = 0;
  std::string unit_cost{};
  std::string reason{};
};
BOOST_DESCRIBE_STRUCT(OrderLine, (),
                      (sku, title, quantity, severity, days_of_cover, forecast, lead_time, unit_cost, reason))

// Reviews

struct ReviewCounts {
  std::int64_t reviews = 0;
  std::int64_t rating_le_2 = 0;
};
BOOST_DESCRIBE_STRUCT(ReviewCounts, (), (reviews, rating_le_2))

/// Of the reviews that a run reports on. Ratings are averaged over the last week, and the four weeks before it.
struct Sentiment {
  bool of_new_reviews = false;  ///< Otherwise of those of the last week.
  std::int64_t positive = 0;
  std::int64_t neutral = 0;
  std::int64_t negative = 0;
  std::int64_t unrated = 0;
  std::optional<double> rating{};
  std::optional<double> rating_before{};
};
BOOST_DESCRIBE_STRUCT(Sentiment, (), (of_new_reviews, positive, neutral, negative, unrated, rating, rating_before))

/// The gravest first.
enum class Concern { safety, quality, experience, other };
BOOST_DESCRIBE_ENUM(Concern, safety, quality, experience, other)

struct Finding {
  std::string id{};
  std::string sku{};
  std::optional<Date> date{};
  std::optional<double> rating{};
  bool safety = false;
  Concern concern = Concern::other;
  std::vector<std::string> categories{};
  std::string evidence{};  ///< The review's own words.
};
BOOST_DESCRIBE_STRUCT(Finding, (), (id, sku, date, rating, safety, concern, categories, evidence))

/// A review that the model has yet to classify.
struct Candidate {
  Finding finding{};
  std::string text{};
};
BOOST_DESCRIBE_STRUCT(Candidate, (), (finding, text))

// A model's part

struct Commentary {
  std::string text{};
  std::vector<std::string> actions{};
  int drafts = 0;
  std::vector<std::string> unfounded{};  ///< The numbers of this draft that are not in the data.
  std::string note{};                    ///< Why some or all of it is left out.
};
BOOST_DESCRIBE_STRUCT(Commentary, (), (text, actions, drafts, unfounded, note))

}  // namespace stepgraph::shop
