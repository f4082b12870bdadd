#include <ranges>
#include <set>

#include "../files/numbers.hpp"
#include "../sales/book.hpp"
#include "sections.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

double real_of(const std::optional<Money>& money, const std::string& currency) {
  return money && money->contains(currency) ? read_number(money->at(currency)).first.value_or(Decimal{}).real() : 0;
}

std::vector<D::Figure> headline(const Figures& figures, const SalesDetail& detail, const Say& say) {
  std::vector<D::Figure> cards;
  if (figures.revenue) {
    cards = {{say("Gross sales", "総売上"), amount(*figures.revenue)},
             {say("Discounts", "値引き"), amount(figures.discounts)},
             {say("Refunds", "返金"), amount(figures.refunds)},
             {say("Net", "純売上"), amount(detail.net)}};
  }
  if (figures.orders) cards.push_back({say("Orders", "注文数"), grouped(*figures.orders)});
  cards.push_back({say("Units", "販売数"), grouped(figures.units)});
  if (!detail.order_value.empty()) cards.push_back({say("Order value", "注文単価"), amount(detail.order_value)});
  return cards;
}

D::Grid comparison(const Figures& day, const SalesDetail& detail, const Say& say) {
  std::vector<const Figures*> earlier;
  D::Grid grid{{{"", say("This day", "当日")}}};
  for (const auto& [figures, name] : {std::pair(&detail.last_week, say("A week before", "前週同曜日")),
                                      std::pair(&detail.last_year, say("A year before", "前年同曜日"))}) {
    if (!*figures) continue;
    earlier.push_back(&**figures);
    grid.rows[0].insert(grid.rows[0].end(), {name, say("Change", "増減")});
  }
  const auto add = [&](const std::string& name, const std::string& currency, const auto& measure) {
    auto& row = grid.rows.emplace_back(std::vector{name, amount(measure(day), currency)});
    for (const Figures* then : earlier)
      row.insert(row.end(), {amount(measure(*then), currency), change(measure(day), measure(*then))});
  };
  std::set<std::string> currencies;
  for (const auto& entry : day.revenue.value_or(Money{})) currencies.insert(entry.first);
  for (const Figures* then : earlier) {
    for (const auto& entry : then->revenue.value_or(Money{})) currencies.insert(entry.first);
  }
  for (const std::string& currency : currencies)
    add(say("Gross sales", "総売上"), currency,
        [&](const Figures& figures) { return real_of(figures.revenue, currency); });
  if (day.orders)
    add(say("Orders", "注文数"), "",
        [](const Figures& figures) { return static_cast<double>(figures.orders.value_or(0)); });
  add(say("Units", "販売数"), "", [](const Figures& figures) { return static_cast<double>(figures.units); });
  return grid;
}

void add_charts(Document& document, const State& state) {
  const std::vector<DaySales>& days = state.detail.days;
  if (days.size() < 2) return;
  std::set<std::string> currencies{""};
  for (const DaySales& day : days) {
    for (const auto& entry : day.revenue) currencies.insert(entry.first);
  }
  for (const std::string& currency : currencies | std::views::reverse) {
    D::Chart chart{
        currency.empty()
            ? document.say("Units by day; dark bars are the same weekday", "日別の販売数（濃色は同じ曜日）")
            : document.say("Gross sales by day; dark bars are the same weekday", "日別の総売上（濃色は同じ曜日）"),
        {}};
    for (const DaySales& day : days) {
      const double value = currency.empty()                 ? static_cast<double>(day.units)
                           : day.revenue.contains(currency) ? day.revenue.at(currency)
                                                            : 0;
      chart.bars.push_back(
          {format_date(day.date).substr(5), value, amount(value, currency), (state.as_of - day.date).count() % 7 == 0});
    }
    document.parts.emplace_back(std::move(chart));
  }
}

void add_anomalies(Document& document, const State& state) {
  const Say& say = document.say;
  document.parts.emplace_back(D::Heading{say("Anomalies", "異常")});
  std::vector<std::string> behind;
  for (const FileRead& file : state.files) {
    if (file.freshness == Freshness::stale && file.whole_until.value_or(state.as_of) < last_whole_day(state))
      behind.push_back(file.name);
  }
  if (!behind.empty()) {
    document.parts.emplace_back(D::Paragraph{mention(
        say("Left out of this comparison, for lack of the whole day", "当日分がそろわないため比較から除いたファイル"),
        behind)});
  }
  if (state.anomalies.empty()) {
    return void(document.parts.emplace_back(D::Paragraph{
        state.detail.usual_days.empty()
            ? say("There are no earlier days to compare with.", "比較できる過去の日がありません。")
        : state.day_is_unfinished ? say("The files have only part of the day, so falls were not looked for.",
                                        "当日分のデータが一部しかないため、減少は判定していません。")
                                  : say("None.", "ありません。")}));
  }
  D::Grid grid{{{say("Severity", "重要度"), say("What", "内容")}}};
  for (const Anomaly& anomaly : state.anomalies) {
    grid.rows.push_back({document.label(anomaly.severity), describe(anomaly, say)});
    grid.severities.push_back(anomaly.severity);
  }
  document.parts.emplace_back(std::move(grid));
}

void add_top_products(Document& document, const SalesDetail& detail) {
  const Say& say = document.say;
  if (detail.top_products.empty()) return;
  D::Grid grid{{{"SKU", say("Product", "商品"), say("Units", "販売数"), say("Gross sales", "総売上")}}};
  for (const ProductSales& product : detail.top_products)
    grid.rows.push_back({product.sku, one_line(product.title, 48), grouped(product.units),
                         product.revenue.empty() ? "-" : amount(product.revenue)});
  document.parts.emplace_back(D::Heading{say("Top products", "売れ筋商品")});
  document.parts.emplace_back(std::move(grid));
}

}  // namespace

std::string describe(const Anomaly& anomaly, const Say& say) {
  const std::string value = amount(anomaly.value, anomaly.currency);
  const std::string usual = amount(anomaly.usual, anomaly.currency);
  if (anomaly.kind == AnomalyKind::refunds)
    return say("Refunds were {}, against gross sales of {}", "総売上 {1} に対して返金が {0}", value, usual);
  const std::string subject = !anomaly.sku.empty()
                                  ? say("Units of {}", "{} の販売数", product_name(anomaly.sku, anomaly.title))
                              : anomaly.currency.empty() ? say("The shop's units", "店舗全体の販売数")
                                                         : say("The shop's gross sales", "店舗全体の総売上");
  return say("{} were {}, against a usual {}", "{}は {}、通常は {}", subject, value, usual) +
         (anomaly.usual > 0 ? concat(" (", change(anomaly.value, anomaly.usual), ')') : "") +
         (anomaly.may_be_chance
              ? say("; with so few orders a day, that may be chance", "（注文数が少ないため偶然の可能性があります）")
              : "");
}

void add_sales(Document& document, const State& state) {
  if (!state.total) return;
  const Say& say = document.say;
  document.parts.emplace_back(D::Heading{state.day ? say("Sales on {}", "{} の売上", format_date(state.as_of))
                                                   : say("Sales in all rows of the files", "ファイル全体の売上")});
  document.parts.emplace_back(headline(state.day.value_or(*state.total), state.detail, say));
  if (state.day && (state.detail.last_week || state.detail.last_year))
    document.parts.emplace_back(comparison(*state.day, state.detail, say));
  add_charts(document, state);
  if (state.day) add_anomalies(document, state);
  add_top_products(document, state.detail);
}

}  // namespace stepgraph::shop
