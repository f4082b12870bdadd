#include "demand.hpp"

#include <numeric>

#include "../files/words.hpp"

namespace stepgraph::shop {
namespace {

using std::chrono::days;

/// A refund of exactly an earlier line's quantity within this time is taken to cancel that line.
constexpr days cancellation_window{7};

constexpr std::size_t window = 112;
constexpr double short_half_life = 14;
constexpr double long_half_life = 56;
/// The recent rate rests on about this many selling days, as far as the long half-life allows.
constexpr double selling_days_in_a_half_life = 3;
constexpr std::size_t days_of_an_established_seller = 5;
/// A day counts for at most this many times the upper quartile of the product's selling days.
constexpr double cap_factor = 2;
constexpr std::size_t longest_stock_out = 84;

/// One SKU's lines, as quantity and date, so that sorting brings a sale and its cancellation together.
struct Ledger {
  std::vector<std::pair<std::int64_t, Date>> sales;
  std::vector<std::pair<std::int64_t, Date>> refunds;
  double undated_rate = 0;

  void drop_cancelled() {
    if (refunds.empty()) return;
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

/// Units a day, newest first, over the days that the files cover.
using Series = std::vector<double>;

std::size_t selling_days(std::span<const double> series) {
  return static_cast<std::size_t>(std::ranges::count_if(series, [](double units) { return units > 0; }));
}

Series daily_units(const Ledger& ledger, const std::vector<Date>& calendar) {
  Series series(calendar.size());
  std::size_t on_sale = 0;
  for (const auto& [quantity, day] : ledger.sales) {
    if (calendar.empty() || day > calendar.front()) continue;
    const auto age =
        static_cast<std::size_t>(std::ranges::lower_bound(calendar, day, std::greater()) - calendar.begin());
    if (age < series.size()) series[age] += static_cast<double>(quantity);
    on_sale = std::max(on_sale, age + 1);
  }
  // One sale yesterday is not one sale a day: only a product that sells often is measured from its first sale.
  const std::size_t sold = selling_days(series);
  if (sold >= days_of_an_established_seller || (sold >= 3 && sold == on_sale))
    series.resize(std::min(on_sale, series.size()));
  return series;
}

/// The days since the last sale, if they are too many to be chance for a product that sold as often as this one.
std::size_t silence_of(std::span<const double> series) {
  const auto quiet =
      static_cast<std::size_t>(std::ranges::find_if(series, [](double units) { return units > 0; }) - series.begin());
  if (quiet > longest_stock_out || quiet >= series.size()) return 0;
  const auto before = series.subspan(quiet, std::min<std::size_t>(28, series.size() - quiet));
  constexpr std::size_t missed_selling_days = 5;
  const std::size_t sold = selling_days(before);
  return sold >= days_of_an_established_seller && sold * quiet >= missed_selling_days * before.size() ? quiet : 0;
}

double weighted_mean(std::span<const double> series, double half_life, double cap) {
  const double decay = std::pow(0.5, 1 / half_life);
  double sum = 0;
  double weights = 0;
  for (double weight = 1; const double units : series) {
    sum += weight * std::min(units, cap);
    weights += weight;
    weight *= decay;
  }
  return sum / weights;
}

double weekly_spread(std::span<const double> series, double cap, double rate) {
  const std::size_t weeks = std::min<std::size_t>(series.size() / 7, 8);
  if (weeks < 2) return std::sqrt(7 * rate);
  std::vector<double> totals(weeks);
  for (std::size_t age = 0; age < 7 * weeks; ++age) totals[age / 7] += std::min(series[age], cap);
  const double mean = std::reduce(totals.begin(), totals.end()) / static_cast<double>(weeks);
  double squares = 0;
  for (const double total : totals) squares += (total - mean) * (total - mean);
  return std::sqrt(squares / static_cast<double>(weeks - 1));
}

void measure(Product& product, std::span<const double> series) {
  const std::size_t silence = product.available == 0 ? silence_of(series) : 0;
  product.sales_stopped = silence > 0;
  series = series.subspan(silence);
  Series sizes;
  std::ranges::copy_if(series, std::back_inserter(sizes), [](double units) { return units > 0; });
  if (sizes.empty()) return;
  std::ranges::sort(sizes);
  const double cap = cap_factor * sizes[(sizes.size() - 1) * 3 / 4];
  const double gap = static_cast<double>(series.size()) / static_cast<double>(sizes.size());
  const double half_life = std::clamp(selling_days_in_a_half_life * gap, short_half_life, long_half_life);

  product.recent = weighted_mean(series, half_life, cap);
  // Big orders are part of a shop's trade, but one freak order must not lift the whole shop's forecast.
  const double freak = 5 * cap;
  product.uncapped = weighted_mean(series, half_life, freak);
  product.usual = weighted_mean(series, long_half_life, cap);
  product.weekly_spread = weekly_spread(series, freak, product.recent);
}

std::vector<Ledger> ledgers_of(const Book& book, const Reading& reading, Date as_of) {
  std::vector<Ledger> ledgers(book.products.size());
  for (const Entry& entry : book.entries) {
    if (entry.day > as_of || entry.quantity <= 0) continue;
    Ledger& ledger = ledgers[entry.product];
    if (entry.day != undated) {
      (entry.kind == Entry::Kind::sale ? ledger.sales : ledger.refunds).emplace_back(entry.quantity, entry.day);
    } else if (reading.input.period && entry.kind == Entry::Kind::sale) {
      ledger.undated_rate += static_cast<double>(entry.quantity) / *reading.input.period;
    }
  }
  return ledgers;
}

/// The newest days that the files cover. No data is not the same as no sales, so other days are left out.
std::vector<Date> calendar_of(const Book& book, Date as_of) {
  std::vector<Date> calendar;
  for (Date day = as_of; day >= book.first_day().value_or(Date::max()) && calendar.size() < window; day -= days{1}) {
    if (book.covers(day)) calendar.push_back(day);
  }
  return calendar;
}

void overlay(Terms& terms, const Terms& over) {
  if (over.lead_time) terms.lead_time = over.lead_time;
  if (over.min_order) terms.min_order = over.min_order;
  if (over.case_pack) terms.case_pack = over.case_pack;
  if (!over.unit_cost.empty()) terms.unit_cost = over.unit_cost;
}

/// A product that has sold.
struct Seller {
  Product product;
  std::size_t number = 0;  ///< In the book.
  bool is_listed = false;  ///< In the inventory.
};
/// By the SKU as the sales spell it.
using Sellers = std::map<std::string, Seller>;

/// Spellings of one SKU add up.
void attach(Seller& seller, const std::string& sku, const StockItem& item, const State& input) {
  Product& product = seller.product;
  seller.is_listed = true;
  if (!item.title.empty()) product.title = item.title;
  if (item.available && item.is_kept_here) product.available = product.available.value_or(0) + *item.available;
  product.inbound += item.inbound;
  overlay(product.terms, item.terms);
  if (input.terms.contains(sku)) overlay(product.terms, input.terms.at(sku));
}

/// Gives the sellers their stock. Spellings that differ are matched only where each side has just one.
void match_stock(Sellers& sellers, const Book& book, const Inventory& inventory, const Reading& reading, State& state) {
  std::map<std::string, std::vector<Seller*>> sold_as;
  std::map<std::string, int> spellings;
  for (auto& [sku, seller] : sellers) sold_as[loose_sku(sku)].push_back(&seller);
  for (const auto& entry : inventory.items) ++spellings[loose_sku(entry.first)];
  std::vector<std::string> respelled;
  std::vector<std::string> unsold;
  for (const auto& [sku, item] : inventory.items) {
    const std::string loose = loose_sku(sku);
    if (const auto exact = sellers.find(book.folded_case ? upper_case(sku) : sku); exact != sellers.end()) {
      attach(exact->second, sku, item, reading.input);
      exact->second.product.sku = sku;
    } else if (spellings[loose] == 1 && sold_as[loose].size() == 1) {
      Seller& seller = *sold_as[loose].front();
      attach(seller, sku, item, reading.input);
      respelled.push_back(concat(sku, " = ", seller.product.sku));
      if (sku.size() > seller.product.sku.size()) seller.product.sku = sku;  // It has kept its zeros.
    } else {
      unsold.push_back(sku);
    }
  }

  std::vector<std::string> unlisted;
  for (const auto& [sku, seller] : sellers) {
    if (!seller.is_listed) unlisted.push_back(sku);
  }
  std::vector<std::string> strays;
  for (const auto& [sku, terms] : reading.input.terms) {
    if (!inventory.items.contains(sku) && !(sellers.contains(sku) && sellers.at(sku).is_listed)) strays.push_back(sku);
  }
  const Say& say = reading.say;
  const auto warn = [&](const std::vector<std::string>& skus, const std::string& what) {
    if (!skus.empty()) state.warnings.push_back(mention(what, skus));
  };
  warn(strays, say("In the terms but not in the inventory", "発注条件はあるが在庫一覧にない SKU"));
  if (unlisted.size() == sellers.size()) {
    state.warnings.push_back(
        say("No SKU is in both the sales and the stock files, so no stock could be checked. Are they of one shop?",
            "売上と在庫に共通する SKU がないため、在庫を確認できません。同じ店舗のファイルか確認してください。"));
  }
  warn(respelled, say("Stock matched to sales despite letter case or leading zeros",
                      "大文字・小文字や先頭のゼロの違いを無視して売上と対応づけた在庫"));
  warn(unlisted, say("Sold but not in the inventory", "売上はあるが在庫一覧にない SKU"));
  warn(unsold, say("In the inventory but never sold", "在庫一覧にあるが売上のない SKU"));
}

}  // namespace

void merge_spellings(Book& book, const Inventory& inventory, const Say& say) {
  std::map<std::string, int> stocked;
  for (const auto& entry : inventory.items) ++stocked[loose_sku(entry.first)];
  std::map<std::string, std::uint32_t> first_spelling;
  std::vector<std::uint32_t> merged(book.products.size());
  std::vector<std::string> pairs;
  for (std::uint32_t product = 1; product < merged.size(); ++product) {
    const std::string loose = loose_sku(book.products[product].sku);
    merged[product] = stocked[loose] == 1 ? first_spelling.emplace(loose, product).first->second : product;
    if (merged[product] == product) continue;
    pairs.push_back(concat(book.products[product].sku, " = ", book.products[merged[product]].sku));
    for (std::vector<bool>& sold : book.sold_in) {
      if (product < sold.size() && sold[product]) sold[merged[product]] = true;
    }
  }
  if (pairs.empty()) return;
  for (Entry& entry : book.entries) entry.product = merged[entry.product];
  book.remarks.warnings.push_back(
      mention(say("Sold under two spellings, and added up", "表記の異なる売上を合算した SKU"), pairs));
}

void measure_demand(const Book& book, const Inventory& inventory, const Reading& reading, State& state) {
  std::vector<Ledger> ledgers = ledgers_of(book, reading, state.as_of);
  Sellers sellers;
  for (std::size_t index = 1; index < ledgers.size(); ++index) {
    ledgers[index].drop_cancelled();
    const Listing& listing = book.products[index];
    if (!ledgers[index].sales.empty() || ledgers[index].undated_rate > 0)
      sellers[listing.sku] = {{.sku = listing.sku, .title = listing.title}, index};
  }
  match_stock(sellers, book, inventory, reading, state);
  for (ProductSales& top : state.detail.top_products) {
    if (sellers.contains(top.sku)) top.available = sellers.at(top.sku).product.available;
  }

  const std::vector<Date> calendar = calendar_of(book, state.as_of);
  state.history_days = std::max(static_cast<int>(calendar.size()), reading.input.period.value_or(0));
  for (auto& [sku, seller] : sellers) {
    Product& product = seller.product;
    const Ledger& ledger = ledgers[seller.number];
    if (reading.input.terms.contains(sku)) overlay(product.terms, reading.input.terms.at(sku));
    Product by_whole_days = product;
    measure(product, daily_units(ledger, calendar));
    // Days of which the files have only a part may raise the demand, but not lower it.
    if (const Date whole = std::min(last_whole_day(state), book.known_until(seller.number)); whole < state.as_of) {
      measure(by_whole_days, daily_units(ledger, calendar_of(book, whole)));
      if (by_whole_days.recent > product.recent) product = std::move(by_whole_days);
    }
    for (double* rate : {&product.recent, &product.uncapped, &product.usual}) *rate += ledger.undated_rate;
    product.weekly_spread = std::hypot(product.weekly_spread, std::sqrt(7 * ledger.undated_rate));
    state.products.push_back(std::move(product));
  }
}

std::vector<Forecast> forecast_demand(std::span<const Product> products, int horizon) {
  Product shop;
  for (const Product& product : products) {
    shop.recent += product.recent;
    shop.uncapped += product.uncapped;
    shop.usual += product.usual;
  }
  // Outsized orders are likelier to recur somewhere in the shop than in the product that last had one, and the whole
  // shop's rise or fall is likelier to go on than one product's.
  const double outsized = shop.recent > 0 ? std::min(std::pow(shop.uncapped / shop.recent, 0.75), 1.25) : 1;
  const double momentum = shop.usual > 0 ? std::clamp(shop.recent / shop.usual, 0.9, 1.15) : 1;
  constexpr double products_of_a_broad_shop = 50;
  const double breadth = std::min(1.0, (static_cast<double>(products.size()) - 1) / products_of_a_broad_shop);
  const double lift = std::pow(outsized * momentum, breadth);

  const double weeks = horizon / 7.0;
  std::vector<Forecast> forecasts;
  for (const Product& product : products) {
    const double units = product.recent * lift * horizon;
    // The weeks vary, and so may their level. The range is log-normal, since demand cannot fall below zero.
    const double deviation = product.weekly_spread * std::sqrt(weeks + 2 * weeks * weeks);
    const double width = units > 0 ? std::exp(ninth_decile * std::sqrt(std::log1p(std::pow(deviation / units, 2)))) : 1;
    forecasts.push_back({product.sku, rounded(units), rounded(units / width), rounded(units * width),
                         product.usual > 0 ? rounded(product.recent / product.usual - 1) + 0.0 : 0,
                         product.sales_stopped});
  }
  return forecasts;
}

}  // namespace stepgraph::shop
