#include "../files/export.hpp"
#include "../files/words.hpp"
#include "sections.hpp"

namespace stepgraph::shop {
namespace {

using Actions = std::vector<std::string>;

/// The product that most of these findings are about, and how many.
std::pair<std::string, int> most_reported(const std::vector<Finding>& findings, bool safety) {
  std::map<std::string, int> counts;
  for (const Finding& finding : findings) {
    if (finding.safety == safety) ++counts[finding.sku];
  }
  const auto most = std::ranges::max_element(counts, {}, &std::map<std::string, int>::value_type::second);
  return most == counts.end() ? std::pair<std::string, int>{} : std::pair<std::string, int>(*most);
}

void act_on_files(const State& state, const Say& say, Actions& actions) {
  std::vector<std::string> stale;
  std::vector<std::string> sentences;
  for (const FileRead& file : state.files) {
    if (!file.advice.empty()) {
      sentences.push_back(file.advice);
    } else if (file.freshness == Freshness::stale && file.kind != FileKind::reviews) {
      stale.push_back(file.last_day ? say("{} ends on {}", "{} は {} で終わっています", file.name, end_of(file, say))
                                    : say("{} was saved on {}", "{} の保存日は {} です", file.name,
                                          format_date(file.saved_on.value_or(Date{}))));
    }
  }
  if (!stale.empty())
    sentences.push_back(say("Export again: {}.", "もう一度出力してください: {}。", join(stale, say("; ", "。"))));
  if (!sentences.empty()) actions.push_back(join(sentences, say(" ", "")));
}

void act_on_waiting_proposals(const State& state, const Say& say, Actions& actions) {
  struct Lines {
    std::vector<std::string> critical;
    std::vector<std::string> unneeded;
  };
  std::map<std::pair<Date, std::string>, Lines> by_request;
  for (const OpenOrder& order : state.on_order) {
    if (order.request.empty()) continue;
    Lines& lines = by_request[{order.proposed_on, order.request}];
    const auto alert = std::ranges::find(state.alerts, order.sku, &StockAlert::sku);
    if (alert != state.alerts.end() && alert->severity == Severity::critical) lines.critical.push_back(order.sku);
    if (!order.is_needed) lines.unneeded.push_back(order.sku);
  }
  std::vector<std::string> sentences;
  for (const auto& [request, lines] : by_request) {
    sentences.push_back(say("The proposal of {} still waits, and nothing of it is ordered: decide request {}.",
                            "{} の発注案は承認待ちのままで、まだ発注されていません。申請 {} を確認してください。",
                            format_date(request.first), request.second));
    if (!lines.critical.empty()) {
      sentences.push_back(
          mention(say("Critical now, with stock for 3 days or less", "在庫が3日分以下で緊急の行"), lines.critical) +
          say(".", "。"));
    }
    if (lines.unneeded.empty()) continue;
    sentences.push_back(
        say("{}. Reject it, and the next run proposes what is still needed.",
            "{}。却下してください。必要な分は次回の実行で再提案します。",
            mention(say("The stock no longer calls for these lines", "現在の在庫では不要になった行"), lines.unneeded)));
  }
  if (!sentences.empty()) actions.push_back(join(sentences, say(" ", "")));
}

void act_on_hazards(const State& state, const Say& say, Actions& actions) {
  const auto [most, most_count] = most_reported(state.findings, true);
  const auto count = std::ranges::count_if(state.findings, &Finding::safety);
  if (count == 0) return;
  const std::string sku = count > most_count ? say("{} and others", "{} など", most) : most;
  actions.push_back(
      say("Read the safety reports on {} ({}) today, contact the buyers, and consider pausing the listing.",
          "{} の安全に関する報告（{} 件）を本日中に確認し、購入者への連絡と販売の一時停止を検討してください。",
          sku.empty() ? say("your product", "商品") : sku, count));
}

void act_on_stock(const State& state, const Say& say, Actions& actions) {
  if (!state.proposal.empty()) {
    const OrderLine& first = state.proposal.front();
    actions.push_back(say("Decide the restock proposal. Its most urgent line is {} of {}.",
                          "発注案を確認してください。最も急ぐのは {1} の {0} 個です。", grouped(first.quantity),
                          product_name(first.sku, first.title)));
    return;
  }
  for (const StockAlert& alert : state.alerts) {
    const auto order = std::ranges::find(state.on_order, alert.sku, &OpenOrder::sku);
    if (order != state.on_order.end() && !order->request.empty()) continue;
    const bool is_coming = alert.inbound > 0 || order != state.on_order.end();
    return actions.push_back(
        say("{} {}: {} are in stock, and the forecast for {} days is {}.",
            "{1} の{0}。在庫は {2} 個、{3} 日分の需要予測は {4} 個です。",
            is_coming ? say("Chase the order for", "入荷を確認してください") : say("Reorder", "発注をしてください"),
            product_name(alert.sku, alert.title), grouped(alert.available), state.horizon, amount(alert.forecast, "")));
  }
}

void act_on_anomalies(const State& state, const Say& say, Actions& actions) {
  for (const Anomaly& anomaly : state.anomalies) {
    if (anomaly.kind == AnomalyKind::spike) continue;
    const std::string step = anomaly.kind == AnomalyKind::refunds
                                 ? say("Look at the day's largest refunds", "金額の大きい返金を確認してください")
                             : anomaly.sku.empty() ? say("Check that the shop, its checkout and its adverts are up",
                                                         "店舗・決済・広告に問題がないか確認してください")
                                                   : say("Check this listing's stock, price and visibility",
                                                         "この商品の在庫・価格・表示を確認してください");
    return actions.push_back(say("{}. {}.", "{}。{}。", step, describe(anomaly, say)));
  }
}

bool can_be_promoted(const ProductSales& product, const State& state) {
  const auto is_its = [sku = loose_sku(product.sku)](const StockAlert& alert) { return loose_sku(alert.sku) == sku; };
  return !state.stock || (product.available > 0 && std::ranges::none_of(state.alerts, is_its));
}

/// For a quiet day.
void fill_up(const State& state, const Say& say, Actions& actions) {
  if (const auto [sku, count] = most_reported(state.findings, false); count > 0)
    actions.push_back(say("Answer the complaints about {} ({}).", "{} への不満（{} 件）に返信してください。",
                          sku.empty() ? say("your product", "商品") : sku, count));
  if (!state.day)
    actions.push_back(say("Export the sales by date, up to {}, to see that day's figures.",
                          "{} までの日付つき売上を出力すると、当日の数字を確認できます。", format_date(state.as_of)));
  for (const ProductSales& product : state.detail.top_products) {
    if (actions.size() >= 2) return;
    const std::string name = product_name(product.sku, product.title);
    const bool leads = &product == &state.detail.top_products.front();
    if (!leads && !can_be_promoted(product, state)) continue;
    actions.push_back(leads ? say("Make sure that {} stays in stock: it led with {} units.",
                                  "最も売れた {}（{} 個）の在庫を切らさないようにしてください。", name,
                                  grouped(product.units))
                            : say("Consider promoting {}, which sold {} units.",
                                  "{}（{} 個）の販促を検討してください。", name, grouped(product.units)));
  }
  if (actions.size() < 2 && !state.stock)
    actions.push_back(say("Add a stock export with --inventory, to be warned before products run out.",
                          "--inventory で在庫ファイルを渡すと、欠品を事前に検知できます。"));
  if (actions.size() < 2)
    actions.push_back(say("Check that the export has all orders of {}.",
                          "{} の注文がすべて出力されているか確認してください。", format_date(state.as_of)));
  if (actions.size() < 2)
    actions.push_back(
        say("Check that the listings are live and their adverts run.", "商品ページと広告が公開中か確認してください。"));
}

}  // namespace

std::vector<std::string> recommend(const State& state) {
  const Say say{state.language};
  Actions actions;
  for (const auto act :
       {act_on_hazards, act_on_files, act_on_waiting_proposals, act_on_stock, act_on_anomalies, fill_up})
    act(state, say, actions);
  actions.resize(std::min<std::size_t>(actions.size(), 3));
  return actions;
}

std::vector<std::string> reminders(const State& state) {
  Actions actions;
  for (const auto act : {act_on_files, act_on_waiting_proposals}) act(state, {state.language}, actions);
  return actions;
}

}  // namespace stepgraph::shop
