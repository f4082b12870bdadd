#include <set>
#include <stepgraph/detail/sort.hpp>

#include "figures.hpp"

namespace stepgraph::shop {
namespace {

/// A fall or a share of refunds from which an anomaly is critical.
constexpr double critical_share = 0.5;
constexpr double shop_spike = 2;
constexpr double product_spike = 3;
/// Keeps a fall of exactly the threshold from being lost to rounding.
constexpr double tolerance = 1e-9;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

bool has_fallen(double value, double usual, double threshold) {
  return usual > 0 && 1 - value / usual >= threshold - tolerance;
}

Severity severity_of(double share) {
  return share >= critical_share - tolerance ? Severity::critical : Severity::warning;
}

double measure(const DaySales& day, const std::string& currency) {
  if (currency.empty()) return static_cast<double>(day.units);
  return day.revenue.contains(currency) ? day.revenue.at(currency) : 0;
}

void check_shop(std::span<const DaySales> compared, double threshold, std::vector<Anomaly>& found) {
  std::set<std::string> currencies;
  for (const DaySales& day : compared) {
    for (const auto& entry : day.revenue) currencies.insert(entry.first);
  }
  if (currencies.empty()) currencies.insert("");
  for (const std::string& currency : currencies) {
    std::vector<double> before;
    for (const DaySales& day : compared.first(compared.size() - 1)) before.push_back(measure(day, currency));
    if (before.empty()) continue;
    const double value = measure(compared.back(), currency);
    const double usual = median(before);
    if (has_fallen(value, usual, threshold)) {
      found.push_back({AnomalyKind::fall, severity_of(1 - value / usual), "", "", currency, value, usual});
    } else if (usual > 0 && value >= shop_spike * std::ranges::max(before)) {
      found.push_back({AnomalyKind::spike, Severity::info, "", "", currency, value, usual});
    }
  }
}

void check_refunds(const Money& refunds, const DaySales& day, double threshold, std::vector<Anomaly>& found) {
  for (const auto& [currency, text] : refunds) {
    const double refunded = read_number(text).first.value_or(Decimal{}).real();
    const double revenue = measure(day, currency);
    if (refunded < threshold * revenue) continue;
    const Severity severity = revenue > 0 ? severity_of(refunded / revenue) : Severity::warning;
    found.push_back({AnomalyKind::refunds, severity, "", "", currency, refunded, revenue});
  }
}

/// One product's days vary much more than a shop's, so it must also leave the range of its own usual days.
void check_product(const ProductSales& product, double threshold, std::vector<Anomaly>& found) {
  const std::vector<double> before(product.usual_units.begin(), product.usual_units.end());
  const auto [least, most] = std::ranges::minmax(before);
  const auto value = static_cast<double>(product.units);
  const double usual = median(before);
  if (usual >= least_watched_units && has_fallen(value, usual, threshold) && value < least - (usual - least) / 2) {
    found.push_back({AnomalyKind::fall, severity_of(1 - value / usual), product.sku, product.title, "", value, usual});
  } else if (value >= product_spike * std::max<double>(most, least_watched_units)) {
    found.push_back({AnomalyKind::spike, Severity::info, product.sku, product.title, "", value, usual});
  }
}

/// Whether the day has no sale, in a shop so small that one day in twenty or more is like that.
bool is_chance_lull(std::span<const DaySales> compared) {
  constexpr double steady_lines = 3;
  std::vector<double> before;
  for (const DaySales& day : compared.first(compared.size() - 1)) before.push_back(static_cast<double>(day.lines));
  return compared.back().lines == 0 && !before.empty() && median(before) < steady_lines;
}

}  // namespace

std::vector<Anomaly> find_anomalies(const State& state) {
  if (!state.day) return {};
  const double threshold = state.fall / 100.0;
  std::vector<Anomaly> found;
  check_shop(state.detail.compared, threshold, found);
  check_refunds(state.day->refunds, state.detail.days.back(), threshold, found);
  for (const ProductSales& product : state.detail.watched) check_product(product, threshold, found);
  if (state.day_is_unfinished)
    std::erase_if(found, [](const Anomaly& anomaly) { return anomaly.kind == AnomalyKind::fall; });
  for (Anomaly& anomaly : found) {
    anomaly.may_be_chance = anomaly.kind == AnomalyKind::fall && is_chance_lull(state.detail.compared);
    if (anomaly.may_be_chance) anomaly.severity = Severity::warning;
  }
  detail::sort_stably(found, {}, [](const Anomaly& anomaly) {
    return std::tuple(!anomaly.sku.empty(), anomaly.severity, -std::abs(anomaly.value - anomaly.usual));
  });
  return found;
}

}  // namespace stepgraph::shop
