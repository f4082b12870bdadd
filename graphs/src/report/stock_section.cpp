#include <set>

#include "../files/numbers.hpp"
#include "sections.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

std::string whole_days(double days) { return amount(std::floor(days), ""); }

/// A stock file does not say when it was counted, only when it was saved.
std::string stock_heading(const State& state, const Say& say) {
  std::set<std::string> days;
  for (const FileRead& file : state.files) {
    if (file.kind != FileKind::inventory || file.freshness == Freshness::superseded) continue;
    if (!file.saved_on) return say("Stock", "在庫");
    days.insert(format_date(*file.saved_on));
  }
  return say("Stock, as saved on {}", "在庫（{} に保存）", join(std::vector(days.begin(), days.end())));
}

void add_alerts(Document& document, const State& state) {
  const Say& say = document.say;
  if (state.alerts.empty())
    return void(document.parts.emplace_back(
        D::Paragraph{say("Of the SKUs with both sales and known stock, none runs out within 7 days.",
                         "売上と在庫数の両方がある SKU に、7日以内に欠品するものはありません。")}));
  const auto critical = std::ranges::count(state.alerts, Severity::critical, &StockAlert::severity);
  document.parts.emplace_back(
      D::Paragraph{say("SKUs that are out, or run out within 3 days: {}. Within 7 days: {} more.",
                       "欠品中または3日以内に欠品: {} 件。7日以内: さらに {} 件。", grouped(critical),
                       grouped(std::ssize(state.alerts) - critical))});
  D::Grid grid{{{"SKU", say("Product", "商品"), say("Severity", "重要度"), say("Days left", "残日数"),
                 say("Stock", "在庫"), say("Inbound", "入荷予定"), say("Forecast", "需要予測")}}};
  for (const StockAlert& alert : state.alerts) {
    grid.rows.push_back({alert.sku, one_line(alert.title, 36), document.label(alert.severity),
                         whole_days(alert.days_of_cover), grouped(alert.available), grouped(alert.inbound),
                         amount(alert.forecast, "")});
    grid.severities.push_back(alert.severity);
  }
  document.parts.emplace_back(std::move(grid));
}

void add_open_orders(Document& document, const State& state) {
  const Say& say = document.say;
  std::map<std::string, std::vector<std::string>> by_request;
  for (const OpenOrder& order : state.on_order) {
    if (!order.request.empty() || order.due >= state.as_of) by_request[order.request].push_back(order.sku);
  }
  for (const auto& [request, skus] : by_request) {
    document.parts.emplace_back(D::Paragraph{
        mention(request.empty() ? say("On order already, so not proposed again", "発注済みのため再提案しない SKU")
                                : say("Not proposed again, since request {} still waits for a decision",
                                      "承認待ちの申請 {} にあるため再提案しない SKU", request),
                skus)});
  }
}

void add_proposal(Document& document, const State& state) {
  const Say& say = document.say;
  std::map<std::string_view, const Forecast*> forecasts;
  for (const Forecast& forecast : state.forecasts) forecasts[forecast.sku] = &forecast;
  // An approver must see every line.
  D::Grid grid{{{say("Line", "行"), "SKU", say("Product", "商品"), say("Order", "発注数"), say("Days left", "残日数"),
                 say("Forecast", "需要予測"), say("Range", "予測幅"), say("Trend", "傾向"), say("Cost", "金額"),
                 say("Why", "根拠")}},
               {},
               SIZE_MAX};
  for (const OrderLine& line : state.proposal) {
    const Forecast* forecast = forecasts[line.sku];
    const std::optional<Decimal> cost = read_number(line.unit_cost).first;
    grid.rows.push_back({std::to_string(grid.rows.size() - 1), line.sku, one_line(line.title, 28),
                         grouped(line.quantity), whole_days(line.days_of_cover), amount(line.forecast, ""),
                         forecast != nullptr ? concat(amount(forecast->low, ""), '-', amount(forecast->high, "")) : "",
                         forecast != nullptr ? change(1 + forecast->trend, 1) : "",
                         cost ? grouped((*cost * line.quantity).text(decimals_of(state.currency))) : "", line.reason});
    grid.severities.push_back(line.severity);
  }
  if (std::ranges::all_of(state.proposal, [](const OrderLine& line) { return !read_number(line.unit_cost).first; })) {
    for (auto& row : grid.rows) row.erase(row.end() - 2);
  }
  document.parts.emplace_back(D::Heading{state.order_file.empty()
                                             ? say("Restock proposal, most urgent first", "発注案（緊急度順）")
                                             : say("Approved order", "承認済みの発注")});
  document.parts.emplace_back(std::move(grid));
  document.parts.emplace_back(D::Paragraph{proposal_totals(state)});
}

}  // namespace

std::string proposal_totals(const State& state) {
  const Say say{state.language};
  std::int64_t units = 0;
  std::int64_t costed = 0;
  Decimal total;
  for (const OrderLine& line : state.proposal) {
    const std::optional<Decimal> cost = read_number(line.unit_cost).first;
    units += line.quantity;
    costed += cost ? 1 : 0;
    total += cost.value_or(Decimal{}) * line.quantity;
  }
  std::string sum =
      say("Lines: {}. Units: {}. The forecast is for {} days.", "{} 行、合計 {} 個。需要予測は {} 日分です。",
          grouped(std::ssize(state.proposal)), grouped(units), state.horizon);
  if (costed > 0) {
    sum += say(" Cost: {}", "金額: {}", amount({{state.currency, total.text(decimals_of(state.currency))}}));
    sum += costed < std::ssize(state.proposal)
               ? say(", of the {} lines that have one.", "（原価のある {} 行分）", grouped(costed))
               : say(".", "");
  }
  return sum;
}

void add_stock(Document& document, const State& state) {
  if (!state.stock) return;
  const Say& say = document.say;
  const StockTotals& stock = *state.stock;
  document.parts.emplace_back(D::Heading{stock_heading(state, say)});
  document.parts.emplace_back(
      std::vector<D::Figure>{{say("SKUs", "SKU 数"), grouped(stock.skus)},
                             {say("Available", "販売可能数"), grouped(stock.available)},
                             {say("Inbound", "入荷予定"), grouped(stock.inbound)},
                             {say("SKUs at zero", "在庫ゼロの SKU"), grouped(stock.skus_at_zero)},
                             {say("SKUs unknown", "在庫不明の SKU"), grouped(stock.skus_unknown)}});
  add_alerts(document, state);
  add_open_orders(document, state);
  if (!state.proposal.empty()) add_proposal(document, state);
}

}  // namespace stepgraph::shop
