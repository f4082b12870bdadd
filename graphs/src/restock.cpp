#include "restock.hpp"

#include <numeric>

namespace stepgraph::shop {
namespace {

constexpr std::size_t averaged_weeks = 8;
constexpr std::size_t quiet_weeks_of_a_stock_out = 2;
/// Standard deviations of safety stock: enough for nine cycles in ten, if demand were normal.
constexpr double safety_factor = 1.28;
/// Less demand than this over the horizon and lead time is a dead listing.
constexpr double least_demand = 0.5;

double rounded(double value) { return std::round(value * 100) / 100; }

double needed_for(int days, double daily_rate, double weekly_spread) {
  return daily_rate * days + safety_factor * weekly_spread * std::sqrt(days / 7.0);
}

/// Stock and inbound units below this call for an order.
double reorder_point(double daily_rate, double weekly_spread, RestockPolicy policy) {
  return std::max(daily_rate * policy.horizon, needed_for(policy.lead_time, daily_rate, weekly_spread));
}

double units_in_hand(const Product& product) {
  return static_cast<double>(product.available.value_or(0) + product.inbound);
}

}  // namespace

bool may_run_short(const Product& product, RestockPolicy policy) {
  if (!product.available) return false;
  // No average exceeds the busiest week, even if that is a product's first and only day.
  const auto busiest = static_cast<double>(std::ranges::max(product.weeks));
  const int shortest_window = product.available == 0 ? 1 : std::min(product.days_on_sale, 7);
  return units_in_hand(product) < reorder_point(busiest / shortest_window, busiest, policy);
}

Forecast forecast_demand(const Product& product, RestockPolicy policy) {
  const auto quiet = static_cast<std::size_t>(
      std::ranges::find_if(product.weeks, [](std::int64_t units) { return units > 0; }) - product.weeks.begin());
  const bool stopped = product.available == 0 && quiet >= quiet_weeks_of_a_stock_out &&
                       quiet <= history_weeks - averaged_weeks && quiet < product.weeks.size();
  const std::size_t skipped = stopped ? quiet : 0;
  const auto weeks =
      std::span(product.weeks).subspan(skipped, std::min(averaged_weeks, product.weeks.size() - skipped));

  const int days_known =
      std::min(product.days_on_sale - 7 * static_cast<int>(skipped), 7 * static_cast<int>(weeks.size()));
  const auto total = static_cast<double>(std::accumulate(weeks.begin(), weeks.end(), std::int64_t{0}));
  const double daily_rate = total / days_known;

  const auto whole_weeks = weeks.first(static_cast<std::size_t>(days_known / 7));
  double squares = 0;
  for (const std::int64_t units : whole_weeks) squares += std::pow(static_cast<double>(units) - 7 * daily_rate, 2);
  const double spread =
      whole_weeks.size() > 1 ? std::sqrt(squares / static_cast<double>(whole_weeks.size())) : std::sqrt(total);
  return {product.sku, rounded(daily_rate * policy.horizon), rounded(spread), stopped};
}

std::optional<OrderLine> propose_line(const Product& product, const Forecast& forecast, RestockPolicy policy) {
  const double daily_rate = forecast.units / policy.horizon;
  const int days_to_cover = policy.lead_time + policy.horizon;
  if (!product.available || daily_rate * days_to_cover < least_demand) return std::nullopt;
  if (units_in_hand(product) >= reorder_point(daily_rate, forecast.weekly_spread, policy)) return std::nullopt;

  const double shortfall =
      rounded(needed_for(days_to_cover, daily_rate, forecast.weekly_spread) - units_in_hand(product));
  return OrderLine{.sku = product.sku,
                   .title = product.title,
                   .quantity = static_cast<std::uint32_t>(std::clamp<double>(std::ceil(shortfall), 1, UINT32_MAX)),
                   .available = *product.available,
                   .inbound = product.inbound,
                   .forecast = forecast.units,
                   .days_of_cover = rounded(static_cast<double>(*product.available) / daily_rate),
                   .selling_price = product.price,
                   .note = forecast.sales_stopped ? "sales stopped while out of stock" : ""};
}

}  // namespace stepgraph::shop
