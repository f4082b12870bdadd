#pragma once

#include <stepgraph/shop.hpp>

#include "support/mock_server.hpp"
#include "support/process.hpp"

namespace testing {

namespace shop = sg::shop;

/// Runs the ready graphs on files with the given text, and on one storage.
struct Shop {
  using S = shop::State;

  TempDir folder;
  sg::CompileOptions storage{
      .checkpointer = sg::memory_checkpointer(), .store = sg::memory_store(), .clock = FakeClock()};
  sg::Config config{{}, isolated()};
  sg::CompiledGraph<S> graph = shop::inventory_alert(config).compile(storage);

  [[nodiscard]] sg::Update<S> with_files(const std::string& sales, const std::string& stock, const std::string& reviews,
                                         sg::Update<S> more = {}) const {
    if (!stock.empty()) more.set(&S::inventory, {folder.write("stock.csv", stock)});
    if (!reviews.empty()) more.set(&S::reviews, {folder.write("reviews.csv", reviews)});
    if (!sales.empty() || reviews.empty()) more.set(&S::sales, {folder.write("sales.csv", sales)});
    return std::move(more).set(&S::out, folder / "out");
  }

  [[nodiscard]] sg::Result<S> run(const std::string& sales, const std::string& stock, sg::Update<S> more = {}) const {
    return graph.invoke(with_files(sales, stock, "", std::move(more)));
  }
  [[nodiscard]] S report(const std::string& sales, sg::Update<S> more = {}) const {
    return shop::daily_report(config).compile(storage).invoke(with_files(sales, "", "", std::move(more))).values;
  }
  [[nodiscard]] S report_on(const Strings& files, sg::Update<S> more = {}) const {
    std::vector<sg::Location> sales;
    for (const std::string& text : files) sales.emplace_back(folder.write(sg::concat(sales.size(), ".csv"), text));
    return shop::daily_report(config)
        .compile(storage)
        .invoke(std::move(more).set(&S::sales, sales).set(&S::out, folder / "out"))
        .values;
  }
  [[nodiscard]] S monitor(const std::string& reviews, sg::Update<S> more = {}) const {
    return shop::review_monitor(config).compile(storage).invoke(with_files("", "", reviews, std::move(more))).values;
  }
};

/// A day, counted from 1 January 2027.
inline sg::Date day_of(int day) { return sg::Date(std::chrono::year(2027) / 1 / 1) + std::chrono::days(day); }

/// `units` of a SKU on each day from `first` to `last`.
inline std::string daily(const std::string& sku, int units, int first, int last) {
  std::string rows;
  for (int day = first; day <= last; ++day)
    rows += sg::concat(sg::format_date(day_of(day)), ',', sku, ',', units, '\n');
  return rows;
}

inline bool warns(const shop::State& state, std::string_view words) {
  return contains(sg::join(state.warnings), words);
}

inline const std::string sales_header = "date,sku,quantity\n";
inline const std::string reviews_header = "review_id,date,sku,rating,text\n";

}  // namespace testing
