#include "restock.hpp"

#include "demand.hpp"

namespace stepgraph::shop {
namespace {

/// Less demand than this over the horizon and lead time is a dead listing.
constexpr double least_demand = 0.5;
constexpr int least_history_days = 14;

/// A product whose stock is known and that is in demand.
struct Position {
  const Product& product;
  const Forecast& forecast;
  double daily_rate;
  int lead_time;
  std::int64_t available;

  [[nodiscard]] double days_of_cover() const { return rounded(static_cast<double>(available) / daily_rate); }
  [[nodiscard]] Severity severity() const {
    return days_of_cover() <= 3 ? Severity::critical : days_of_cover() <= 7 ? Severity::warning : Severity::info;
  }
};

std::vector<Position> positions_of(const State& state) {
  std::vector<Position> positions;
  for (std::size_t index = 0; const Product& product : state.products) {
    const Forecast& forecast = state.forecasts.at(index++);
    const double daily_rate = forecast.units / state.horizon;
    const int lead_time = product.terms.lead_time.value_or(state.lead_time);
    if (product.available && daily_rate * (state.horizon + lead_time) >= least_demand)
      positions.push_back({product, forecast, daily_rate, lead_time, *product.available});
  }
  return positions;
}

template <class Line>
void sort_by_urgency(std::vector<Line>& lines) {
  std::ranges::sort(lines, {}, [](const Line& line) {
    return std::tuple(line.days_of_cover, -line.forecast, std::string_view(line.sku));
  });
}

std::int64_t whole_units(double units) { return std::llround(std::ceil(rounded(units))); }

std::optional<OrderLine> propose_line(const Position& position, const State& state, const OpenOrder* overdue) {
  const Product& product = position.product;
  const auto safety_for = [&](int days) {
    return state.safety_days ? position.daily_rate * *state.safety_days
                             : ninth_decile * product.weekly_spread * std::sqrt(days / 7.0);
  };
  const std::int64_t in_hand = position.available + product.inbound;
  const double reorder_point =
      std::max(position.forecast.units, position.daily_rate * position.lead_time + safety_for(position.lead_time));
  if (static_cast<double>(in_hand) >= rounded(reorder_point)) return std::nullopt;

  const int days = position.lead_time + state.horizon;
  const std::int64_t demand = whole_units(position.daily_rate * days);
  const std::int64_t safety = std::llround(safety_for(days));
  const std::int64_t shortfall = std::max<std::int64_t>(demand + safety - in_hand, 1);
  const std::int64_t least = std::max<std::int64_t>(shortfall, product.terms.min_order.value_or(state.min_order));
  const std::int64_t pack = std::max(product.terms.case_pack.value_or(state.case_pack), 1);
  const std::int64_t quantity = (least + pack - 1) / pack * pack;

  const Say say{state.language};
  std::string reason = say("{} for {} days + {} safety - {} in stock", "{1}日分 {0} + 安全在庫 {2} - 在庫 {3}", demand,
                           days, safety, position.available);
  if (product.inbound > 0) reason += say(" - {} inbound", " - 入荷予定 {}", product.inbound);
  if (least > shortfall) reason += say("; minimum order {}", "、最小発注数 {}", least);
  if (quantity > least) reason += say("; cases of {}", "、入数 {}", pack);
  if (product.sales_stopped) reason += say("; sales stopped while out of stock", "、欠品中に販売が停止");
  if (state.history_days < least_history_days)
    reason += say("; only {} days of sales", "、売上は {} 日分のみ", state.history_days);
  if (overdue != nullptr)
    reason += say("; an order of {} was due on {}", "、発注済み {} 個の納期は {}", overdue->quantity,
                  format_date(overdue->due));
  return OrderLine{.sku = product.sku,
                   .title = product.title,
                   .quantity = static_cast<std::uint32_t>(std::min<std::int64_t>(quantity, UINT32_MAX)),
                   .severity = position.severity(),
                   .days_of_cover = position.days_of_cover(),
                   .forecast = position.forecast.units,
                   .lead_time = static_cast<std::uint16_t>(position.lead_time),
                   .unit_cost = product.terms.unit_cost,
                   .reason = std::move(reason)};
}

}  // namespace

std::vector<StockAlert> find_stock_alerts(const State& state) {
  std::vector<StockAlert> alerts;
  for (const Position& position : positions_of(state)) {
    if (position.severity() == Severity::info) continue;
    alerts.push_back({position.product.sku, position.product.title, position.severity(), position.days_of_cover(),
                      position.available, position.product.inbound, position.forecast.units});
  }
  sort_by_urgency(alerts);
  return alerts;
}

Update<State> propose_restock(const State& state) {
  std::vector<OpenOrder> on_order = state.on_order;
  std::map<std::string_view, OpenOrder*> orders;
  for (OpenOrder& order : on_order) orders[order.sku] = &order;
  const auto waits = [](const OpenOrder* order) { return order != nullptr && !order->request.empty(); };
  for (const Product& product : state.products) {
    if (product.available && waits(orders[product.sku])) orders[product.sku]->is_needed = false;
  }
  std::vector<OrderLine> lines;
  for (const Position& position : positions_of(state)) {
    OpenOrder* order = orders[position.product.sku];
    std::optional<OrderLine> line = propose_line(position, state, order);
    if (waits(order)) {
      order->is_needed = line.has_value();
    } else if (line && (order == nullptr || order->due < state.as_of)) {
      lines.push_back(std::move(*line));
    }
  }
  sort_by_urgency(lines);
  const bool is_hasty = !lines.empty() && state.history_days < least_history_days;
  Update<State> writes = update(&State::proposal, std::move(lines)).set(&State::on_order, std::move(on_order));
  if (!is_hasty) return writes;
  return writes.set(&State::warnings,
                    {Say{state.language}("The proposal rests on only {} days of sales. Export eight weeks or more.",
                                         "発注案の根拠は {} 日分の売上だけです。8週間分以上を出力してください。",
                                         state.history_days)});
}

}  // namespace stepgraph::shop
