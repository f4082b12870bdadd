#include "figures.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>

namespace stepgraph::shop {
namespace {

using std::chrono::days;
using std::chrono::weeks;
using Kind = Entry::Kind;
using Amounts = std::vector<Decimal>;  // By currency.

constexpr std::size_t top_products = 10;
constexpr days charted{35};

Money as_money(const Book& book, const Amounts& amounts) {
  Money money;
  for (std::size_t index = 0; index < amounts.size(); ++index) {
    const std::string& currency = book.currencies[index];
    if (amounts[index].units != 0) money[currency] = amounts[index].text(decimals_of(currency));
  }
  return money;
}

/// The entries of one day, or with no day all of them, added up.
class Tally {
 public:
  Tally(const Book& book, std::optional<Date> day)
      : book_(book), day_(day), orders_in_(book.currencies.size()), units_(book.products.size()) {
    amounts_.fill(Amounts(book.currencies.size()));
    boost::unordered_flat_set<std::uint64_t> seen;
    std::uint64_t previous = 0;
    for (const Entry& entry : book.entries) {
      if (day && entry.day != *day) continue;
      amounts_.at(static_cast<std::size_t>(entry.kind))[entry.currency] += entry.value;
      if (entry.kind != Kind::sale) continue;
      units_[entry.product] += entry.quantity;
      if (entry.order == 0 || (entry.order != previous && seen.insert(entry.order).second))
        ++orders_in_[entry.currency];
      previous = entry.order;
    }
  }

  [[nodiscard]] Figures figures() const {
    Figures figures{.discounts = as_money(book_, of(Kind::discount)),
                    .refunds = as_money(book_, of(Kind::refund)),
                    .units = std::reduce(units_.begin(), units_.end())};
    if (book_.has_prices) figures.revenue = as_money(book_, of(Kind::sale));
    if (book_.has_orders) figures.orders = std::reduce(orders_in_.begin(), orders_in_.end());
    for (const std::uint32_t product : best_sellers(1)) {
      figures.top_sku = book_.products[product].sku;
      figures.top_sku_units = units_[product];
    }
    return figures;
  }

  [[nodiscard]] SalesDetail detail() const {
    Amounts net = of(Kind::sale);
    Amounts order_value(net.size());
    for (std::size_t currency = 0; currency < net.size(); ++currency) {
      const double smallest_coin =
          decimals_of(book_.currencies[currency]) == 0 ? Decimal::scale : Decimal::scale / 100.0;
      if (const auto orders = static_cast<double>(orders_in_[currency]); book_.has_orders && orders > 0)
        order_value[currency] = {std::llround(
            std::round(static_cast<double>(net[currency].units) / orders / smallest_coin) * smallest_coin)};
      (net[currency] += of(Kind::discount)[currency] * -1) += of(Kind::refund)[currency] * -1;
    }
    return {.net = as_money(book_, net), .order_value = as_money(book_, order_value), .top_products = top()};
  }

 private:
  [[nodiscard]] const Amounts& of(Kind kind) const { return amounts_.at(static_cast<std::size_t>(kind)); }

  [[nodiscard]] std::vector<std::uint32_t> best_sellers(std::size_t count) const {
    std::vector<std::uint32_t> sold;
    for (std::uint32_t product = 1; product < units_.size(); ++product) {
      if (units_[product] > 0) sold.push_back(product);
    }
    const auto end = sold.begin() + static_cast<std::ptrdiff_t>(std::min(count, sold.size()));
    std::ranges::partial_sort(sold, end, {}, [&](std::uint32_t product) {
      return std::pair(-units_[product], std::string_view(book_.products[product].sku));
    });
    sold.erase(end, sold.end());
    return sold;
  }

  [[nodiscard]] std::vector<ProductSales> top() const {
    const std::vector<std::uint32_t> best = best_sellers(top_products);
    std::vector<Amounts> revenue(best.size(), Amounts(book_.currencies.size()));
    for (const Entry& entry : book_.entries) {
      if (entry.kind != Kind::sale || (day_ && entry.day != *day_)) continue;
      if (const auto found = std::ranges::find(best, entry.product); found != best.end())
        revenue[static_cast<std::size_t>(found - best.begin())][entry.currency] += entry.value;
    }
    std::vector<ProductSales> products;
    for (const std::uint32_t product : best) {
      const Listing& listing = book_.products[product];
      products.push_back({listing.sku, listing.title, units_[product], as_money(book_, revenue[products.size()])});
    }
    return products;
  }

  const Book& book_;
  std::optional<Date> day_;
  std::array<Amounts, 3> amounts_;
  std::vector<std::int64_t> orders_in_;
  std::vector<std::int64_t> units_;
};

/// For each file, whether its sales count.
using Sources = std::vector<bool>;

/// A day is compared only in the sources that have all of it, so that one which is behind neither shows as a fall nor
/// hides the others'.
Sources sources_with_the_day(const Book& book, const State& state) {
  Sources sources;
  for (std::size_t file = 0; file < book.remarks.files.size(); ++file)
    sources.push_back(book.whole_until(file) >= last_whole_day(state));
  return sources;
}

std::vector<DaySales> recent_days(const Book& book, Date as_of, const Sources& sources) {
  const Date first = as_of - charted + days{1};
  std::vector<std::pair<Amounts, DaySales>> sums(charted.count(), {Amounts(book.currencies.size()), {}});
  for (const Entry& entry : book.entries) {
    if (entry.kind != Kind::sale || entry.day < first || entry.day > as_of || !sources[entry.file]) continue;
    auto& [revenue, sales] = sums[static_cast<std::size_t>((entry.day - first).count())];
    revenue[entry.currency] += entry.value;
    sales.units += entry.quantity;
    ++sales.lines;
  }
  std::vector<DaySales> series;
  for (Date day = first; auto& [revenue, sales] : sums) {
    sales.date = day;
    for (std::size_t currency = 0; currency < revenue.size(); ++currency) {
      if (revenue[currency].units != 0) sales.revenue[book.currencies[currency]] = revenue[currency].real();
    }
    if (book.covers(day)) series.push_back(std::move(sales));
    day += days{1};
  }
  return series;
}

/// The same weekday in the four weeks before or, in a shop too young for that, the days before.
std::vector<Date> usual_days(const Book& book, Date as_of) {
  std::vector<Date> found;
  for (const auto& [step, count] : {std::pair(days{7}, 4), std::pair(days{1}, 6)}) {
    for (int back = 1; back <= count; ++back) {
      if (book.covers(as_of - back * step)) found.push_back(as_of - back * step);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::vector<ProductSales> watched_products(const Book& book, Date as_of, std::vector<Date> dates,
                                           const Sources& sources) {
  if (dates.empty()) return {};
  dates.push_back(as_of);
  std::vector<std::vector<std::int64_t>> units(dates.size(), std::vector<std::int64_t>(book.products.size()));
  for (const Entry& entry : book.entries) {
    const auto found = std::ranges::find(dates, entry.day);
    if (found != dates.end() && entry.kind == Kind::sale && sources[entry.file])
      units[static_cast<std::size_t>(found - dates.begin())][entry.product] += entry.quantity;
  }
  std::vector<ProductSales> watched;
  for (std::size_t product = 1; product < book.products.size(); ++product) {
    std::vector<std::int64_t> sold;
    for (const auto& of_day : units) sold.push_back(of_day[product]);
    if (std::ranges::max(sold) < least_watched_units) continue;
    const Listing& listing = book.products[product];
    watched.push_back({listing.sku, listing.title, sold.back(), {}, {sold.begin(), sold.end() - 1}});
  }
  return watched;
}

}  // namespace

void add_up_sales(const Book& book, State& state) {
  const Date as_of = state.as_of;
  const Tally all(book, std::nullopt);
  state.total = all.figures();
  if (book.covers(as_of)) {
    const Tally day(book, as_of);
    const auto earlier = [&](weeks back) {
      return book.covers(as_of - back) ? std::optional(Tally(book, as_of - back).figures()) : std::nullopt;
    };
    state.day = day.figures();
    state.detail = day.detail();
    state.detail.last_week = earlier(weeks{1});
    state.detail.last_year = earlier(weeks{52});
    state.detail.usual_days = usual_days(book, as_of);
    const Sources sources = sources_with_the_day(book, state);
    state.detail.watched = watched_products(book, as_of, state.detail.usual_days, sources);
    state.detail.compared = recent_days(book, as_of, sources);
    std::erase_if(state.detail.compared, [&](const DaySales& other) {
      return other.date != as_of && std::ranges::count(state.detail.usual_days, other.date) == 0;
    });
  } else {
    state.detail = all.detail();
  }
  state.detail.days = recent_days(book, as_of, Sources(book.remarks.files.size(), true));
}

std::vector<std::string> sales_warnings(const Book& book, const Reading& reading, Date as_of) {
  const Say& say = reading.say;
  std::vector<std::string> warnings;
  for (const FileRead& file : book.remarks.files) {
    if (file.rows > 0 && !file.last_day) {
      warnings.push_back(
          say("{} has no dates, so it counts only in the total. If it is one day's report, add --period 1 and --date.",
              "{} には日付がないため、合計にのみ含めています。1日分のレポートなら --period 1 と --date "
              "を指定してください。",
              file.name));
    } else if (file.freshness != Freshness::superseded && file.last_day == as_of && !file.last_time.empty() &&
               file.last_time < end_of_trade) {
      warnings.push_back(say("The last row of {} is from {}, so the day may be incomplete.",
                             "{} の最終行は {} です。当日分が途中までの可能性があります。", file.name, file.last_time));
    }
  }
  if (book.last_day() && !book.covers(as_of)) {
    warnings.push_back(
        say("The sales files do not cover {}, so that day has no figures. That is not the same as no sales.",
            "売上ファイルに {} のデータがありません。売上ゼロという意味ではありません。", format_date(as_of)));
  }
  std::int64_t unpriced = 0;
  std::int64_t unpriced_that_day = 0;
  bool lacks_currency = false;
  for (const Entry& entry : book.entries) {
    unpriced += entry.is_unpriced ? 1 : 0;
    unpriced_that_day += entry.is_unpriced && entry.day == as_of ? 1 : 0;
    lacks_currency = lacks_currency || (entry.value.units != 0 && book.currencies[entry.currency] == no_currency);
  }
  if (unpriced > 0 && book.has_prices) {
    warnings.push_back(
        say("Revenue is incomplete: {} lines have no price, as pending orders do not; {} of them are of this day.",
            "保留中の注文など、価格のない行が {} 件（うち当日 {} 件）あり、売上金額は未確定です。", grouped(unpriced),
            grouped(unpriced_that_day)));
  }
  if (lacks_currency)
    warnings.push_back(
        say("The files name no currency; add --currency.", "通貨が不明です。--currency を指定してください。"));
  return warnings;
}

}  // namespace stepgraph::shop
