#pragma once

#include <stepgraph/location.hpp>
#include <stepgraph/shop_results.hpp>

namespace stepgraph::shop {

enum class Language { en, ja };
BOOST_DESCRIBE_ENUM(Language, en, ja)

/// The state of all four ready graphs, each of which fills its own part. docs/seller-graphs.md describes the fields.
struct State {
  std::vector<Location> sales;
  std::vector<Location> inventory;
  std::vector<Location> reviews;
  std::optional<Date> date;
  bool skip_today = false;
  std::string currency;
  Codes ignore_skus;
  std::filesystem::path out;
  std::string shop;
  Language language = Language::en;
  std::optional<Codes> notify;
  std::string time_zone;
  std::string encoding;
  std::map<std::string, std::string> encodings;
  std::optional<DateOrder> date_order;
  std::optional<DecimalMark> decimal_mark;
  std::vector<Format> formats;
  std::optional<int> period;
  int fall = 20;
  int horizon = 28;
  int lead_time = 14;
  std::optional<int> safety_days;
  int min_order = 1;
  int case_pack = 1;
  std::map<std::string, Terms> terms;
  std::filesystem::path vocabulary;
  int model_reviews = 200;

  // From here on, each run starts afresh.
  Date as_of;
  bool day_is_unfinished = false;  ///< It was not over when the sales were exported.
  int history_days = 0;            ///< The days of sales that the forecasts rest on.
  std::vector<FileRead> files;
  Append<std::string> warnings;
  std::optional<Figures> day;
  std::optional<Figures> total;
  SalesDetail detail;
  std::vector<Anomaly> anomalies;
  std::optional<StockTotals> stock;
  std::vector<Product> products;  ///< Emptied once used.
  std::vector<OpenOrder> on_order;
  std::vector<Forecast> forecasts;
  std::vector<StockAlert> alerts;
  std::vector<OrderLine> proposal;
  std::optional<ReviewCounts> counts;
  Sentiment sentiment;
  std::vector<Finding> findings;
  std::vector<Candidate> candidates;  ///< Emptied once used.
  std::string unseen;                 ///< The marks of the new reviews, until they count as seen.
  std::vector<std::string> actions;
  Commentary commentary;
  std::vector<std::filesystem::path> reports;
  std::filesystem::path order_file;
};
BOOST_DESCRIBE_STRUCT(State, (),
                      (sales, inventory, reviews, date, skip_today, currency, ignore_skus, out, shop, language, notify,
                       time_zone, encoding, encodings, date_order, decimal_mark, formats, period, fall, horizon,
                       lead_time, safety_days, min_order, case_pack, terms, vocabulary, model_reviews, as_of,
                       day_is_unfinished, history_days, files, warnings, day, total, detail, anomalies, stock, products,
                       on_order, forecasts, alerts, proposal, counts, sentiment, findings, candidates, unseen, actions,
                       commentary, reports, order_file))

}  // namespace stepgraph::shop
