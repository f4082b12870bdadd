#include <stepgraph/notify.hpp>
#include <stepgraph/shop.hpp>

#include "collect.hpp"
#include "files/output.hpp"
#include "report/commentary.hpp"
#include "report/sections.hpp"
#include "reviews/classify.hpp"
#include "reviews/reviews.hpp"
#include "sales/figures.hpp"
#include "stock/demand.hpp"
#include "stock/orders.hpp"
#include "stock/restock.hpp"

namespace stepgraph::shop {
namespace {

using S = State;
using Graph = StateGraph<S>;

Graph sales_analysis() {
  const auto find = [](const S& state) {
    SalesDetail detail = state.detail;
    detail.watched.clear();
    return update(&S::anomalies, find_anomalies(state)).set(&S::detail, std::move(detail));
  };
  return Graph("sales").add_node("find_anomalies", find).add_edge(START, "find_anomalies");
}

/// It ends at the proposal, so that whoever embeds it chooses when to wait for a person.
Graph stock_analysis(bool proposes) {
  Graph graph("stock");
  graph
      .add_node("forecast",
                [](const S& state) { return update(&S::forecasts, forecast_demand(state.products, state.horizon)); })
      .add_node("check_stock",
                [proposes](const S& state) {
                  Update<S> writes = update(&S::alerts, find_stock_alerts(state));
                  return proposes ? writes : writes.set(&S::products, {});
                })
      .add_edge(START, "forecast")
      .add_edge("forecast", "check_stock");
  if (!proposes) return graph;
  return graph.add_node("propose", [](const S& state) { return propose_restock(state).set(&S::products, {}); })
      .add_edge("check_stock", "propose");
}

/// The vocabulary has had its say while the files were read, since the state keeps no reviews.
Graph review_analysis(const Config& config) {
  const auto classify_by_model = [config](const S& state, Context& context) -> Update<S> {
    if (state.candidates.empty()) return {};
    std::string problem;
    Update<S> writes =
        update(&S::findings, second_opinion(state, *config.model("cheap"), context, problem)).set(&S::candidates, {});
    if (problem.empty()) return writes;
    return writes.set(&S::warnings,
                      {Say{state.language}("The model did not classify every review: {}",
                                           "モデルによる分類が途中で失敗しました: {}", valid_utf8(problem))});
  };
  return Graph("reviews").add_node("classify", classify_by_model).add_edge(START, "classify");
}

/// How a graph's report is named.
struct Publication {
  const char* english;
  const char* japanese;
  std::string file{};       ///< Empty if it is only sent.
  bool is_one_off = false;  ///< It has reviews that no later run shows, so no later run may replace it.

  [[nodiscard]] Document of(const S& state) const {
    Document document = compose(state);
    document.title =
        concat(state.shop, state.shop.empty() ? "" : ": ", document.say(english, japanese, format_date(state.as_of)));
    return document;
  }
};

Update<S> write_report(const Publication& publication, const S& state, Context& context) {
  if (publication.file.empty() || context.is_rehearsal()) return {};
  const auto write = [&](std::string_view key) {
    const Document document = publication.of(state);
    std::vector<std::filesystem::path> files;
    for (const auto& [extension, content] :
         {std::pair(".html", to_html(document)), std::pair(".md", to_markdown(document))})
      write_file(files.emplace_back(output_path(state, publication.file, publication.is_one_off ? key : "", extension)),
                 content);
    return files;
  };
  return update(&S::reports, context.once("report", write, {.safe_to_repeat = true}));
}

/// Has the model comment if there is one, writes the report, and sends it to each notifier.
Graph publishing(const Config& config, const Publication& publication) {
  const auto deliveries = [config, publication](const S& state) {
    Targets sends;
    const std::vector<std::string> names = notifiers_of(config, state);
    if (names.empty()) return sends;
    const Document document = publication.of(state);
    Notice notice{document.title, to_text(document, false)};
    for (const std::filesystem::path& file : state.reports) notice.text += concat('\n', file.string());
    for (const std::string& name : names) {
      const auto found = config.settings().notifiers.find(name);
      notice.html = found != config.settings().notifiers.end() && found->second.kind == Channel::email
                        ? to_html(document, true)
                        : "";
      sends.push_back(Send("notify", Delivery{name, notice}));
    }
    return sends;
  };
  return Graph("publish")
      .add_node("comment",
                [config](const S& state, Context& context) {
                  return update(&S::commentary, draft_commentary(state, *config.model(), context));
                })
      .add_node("check_numbers", [](const S& state) { return update(&S::commentary, check_commentary(state)); })
      .add_node("write",
                [publication](const S& state, Context& context) { return write_report(publication, state, context); })
      .add_node("notify", notifier_node(config))
      .add_conditional_edges(
          START, [has_model = config.has_model()](const S& /*state*/) { return has_model ? "comment" : "write"; },
          {"comment", "write"})
      .add_edge("comment", "check_numbers")
      .add_conditional_edges("check_numbers",
                             [](const S& state) { return state.commentary.unfounded.empty() ? "write" : "comment"; },
                             {"write", "comment"})
      .add_conditional_edges("write", deliveries, {"notify", END});
}

/// A graph with the input and the reading of files that its parts need.
Graph begin(const Config& config, const std::string& name, std::string description, Parts parts) {
  Graph graph(name);
  graph.set_description(std::move(description))
      .set_prepare(
          [config, parts](const S& state, const Intake& intake) { return collect(config, parts, state, intake); })
      .add_input(&S::date, &S::currency, &S::ignore_skus, &S::out, &S::shop, &S::language, &S::notify, &S::time_zone,
                 &S::encoding, &S::encodings, &S::date_order, &S::decimal_mark, &S::formats);
  if (parts.report || parts.restock)
    graph.add_input(&S::sales, &S::inventory, &S::skip_today, &S::period, &S::horizon, &S::lead_time);
  if (parts.report || parts.monitor) graph.add_input(&S::reviews, &S::vocabulary);
  if (parts.report) graph.add_input(&S::fall);
  if (parts.restock) graph.add_input(&S::safety_days, &S::min_order, &S::case_pack, &S::terms);
  if (parts.monitor) graph.add_input(&S::model_reviews);
  return graph;
}

/// The three analyses side by side, and then `recommend`.
void add_analyses(Graph& graph, const Config& config, bool proposes) {
  graph.add_subgraph("sales", sales_analysis())
      .add_subgraph("stock", stock_analysis(proposes))
      .add_subgraph("reviews", review_analysis(config))
      .add_node("recommend", [](const S& state) { return update(&S::actions, recommend(state)); })
      .add_join({"sales", "stock", "reviews"}, "recommend");
  for (const char* branch : {"sales", "stock", "reviews"}) graph.add_edge(START, branch);
}

Update<S> write_order(const S& state, Context& context) {
  Time approved_at{};
  for (const Request& request : context.requests())
    approved_at = std::max(approved_at, request.decided_at.value_or(Time{}));
  std::vector<std::string> warnings;
  const auto place = [&](std::string_view key) {
    S approved = state;
    if (const std::vector<std::string> struck = strike_ordered(approved, context.store(), key); !struck.empty())
      warnings.push_back(mention(Say{state.language}("Left out, since another run has ordered them meanwhile",
                                                     "別の実行で発注済みのため除いた SKU"),
                                 struck));
    return place_order(approved, context.store(), key, std::chrono::floor<std::chrono::days>(approved_at));
  };
  Update<S> writes = update(&S::order_file, context.once("purchase order", place, {.safe_to_repeat = true}));
  return writes.set(&S::warnings, {warnings.begin(), warnings.end()});
}

void add_order_gate(Graph& graph) {
  graph.add_node(order_node, write_order,
                 {.requires_approval = true, .editable = {"proposal"}, .safe_to_repeat = true});
}

Update<S> mark_seen(const S& state, Context& context) {
  if (!context.is_rehearsal()) remember_reviews(state, context.store());
  return update(&S::unseen, "");
}

}  // namespace

Graph daily_report(const Config& config) {
  Graph graph = begin(config, "daily-report", "Reports a day's sales, anomalies, and stock and review warnings",
                      {.report = true});
  add_analyses(graph, config, false);
  return graph.add_subgraph("report", publishing(config, {"Daily report, {}", "日次レポート {}", "daily-report"}))
      .add_edge("recommend", "report");
}

Graph inventory_alert(const Config& config) {
  Graph graph = begin(config, "inventory-alert",
                      "Checks stock against demand, proposes a restock, and on approval writes the purchase order",
                      {.restock = true});
  add_order_gate(graph);
  return graph.add_subgraph("stock", stock_analysis(true))
      .add_subgraph("remind", publishing(config, {"A restock waits for approval, {}", "発注案が承認待ちです {}"}))
      .add_edge(START, "stock")
      .add_conditional_edges("stock", [](const S& state) { return state.proposal.empty() ? END : "remind"; },
                             {"remind", END})
      .add_edge("remind", order_node);
}

Graph review_monitor(const Config& config) {
  return begin(config, "review-monitor", "Classifies new reviews, and raises an alert about hazards and complaints",
               {.monitor = true})
      .add_subgraph("reviews", review_analysis(config))
      .add_subgraph("alert", publishing(config, {"Review alert, {}", "レビュー通知 {}", "review-alert", true}))
      .add_node("mark_seen", mark_seen)
      .add_edge(START, "reviews")
      .add_conditional_edges("reviews", [](const S& state) { return state.findings.empty() ? "mark_seen" : "alert"; },
                             {"alert", "mark_seen"})
      .add_edge("alert", "mark_seen");
}

Graph operations(const Config& config) {
  Graph graph = begin(config, "operations",
                      "Sends one digest of sales, stock and new reviews, and then waits for the restock's approval",
                      {true, true, true});
  add_analyses(graph, config, true);
  add_order_gate(graph);
  return graph.add_subgraph("digest", publishing(config, {"Morning digest, {}", "朝のダイジェスト {}", "digest", true}))
      .add_node("mark_seen", mark_seen)
      .add_edge("recommend", "digest")
      .add_edge("digest", "mark_seen")
      .add_conditional_edges("mark_seen", [](const S& state) { return state.proposal.empty() ? END : order_node; },
                             {order_node, END});
}

Finding classify_review(std::string_view text, std::optional<double> rating) {
  static const Vocabulary vocabulary;
  Finding finding{.rating = rating};
  classify(finding, plain_text(text), vocabulary);
  return finding;
}

std::string summarize(const S& state) {
  if (state.files.empty()) return {};
  const Say say{state.language};
  const bool is_proposed = !state.proposal.empty() && state.order_file.empty();
  std::string text = is_proposed ? say("Restock proposal. {}\n\n", "発注案: {}\n\n", proposal_totals(state)) : "";
  text += to_text(compose(state), true) + '\n';
  for (const std::filesystem::path& file : state.reports) text += say("Report: {}\n", "レポート: {}\n", file.string());
  return state.order_file.empty() ? text
                                  : text + say("Purchase order: {}\n", "発注書: {}\n", state.order_file.string());
}

}  // namespace stepgraph::shop
