#include "sections.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

std::string concern_name(Concern concern, const Say& say) {
  switch (concern) {
    case Concern::safety: return say("safety", "安全");
    case Concern::quality: return say("quality", "品質");
    case Concern::experience: return say("experience", "体験");
    case Concern::other: break;
  }
  return say("other", "その他");
}

std::string category_name(const std::string& name, const Say& say) {
  static const std::map<std::string, std::string> japanese{
      {"fire", "発火"},     {"electrical", "電気"},  {"heat", "過熱"},
      {"injury", "けが"},   {"illness", "健康被害"}, {"contamination", "異物・腐敗"},
      {"danger", "危険"},   {"defect", "故障"},      {"battery", "電池"},
      {"damaged", "破損"},  {"workmanship", "作り"}, {"wrong_item", "商品違い"},
      {"delivery", "配送"}, {"service", "対応"},     {"price", "価格"},
      {"use", "使用感"}};
  return say.language == Language::ja && japanese.contains(name) ? japanese.at(name) : name;
}

std::string day_of(const Finding& finding) { return finding.date ? format_date(*finding.date) : ""; }
std::string stars_of(const Finding& finding) { return finding.rating ? fmt::format("{}", *finding.rating) : ""; }

D::Grid findings_table(const std::vector<Finding>& findings, const Say& say) {
  D::Grid grid{{{say("Concern", "区分"), say("Review", "レビュー"), say("Date", "日付"), say("Product", "商品"),
                 say("Stars", "評価"), say("Categories", "分類"), say("Evidence", "該当箇所")}}};
  for (const Finding& finding : findings) {
    std::vector<std::string> categories;
    for (const std::string& name : finding.categories) categories.push_back(category_name(name, say));
    grid.rows.push_back({concern_name(finding.concern, say), finding.id, day_of(finding), finding.sku,
                         stars_of(finding), join(categories), finding.evidence.empty() ? "" : quote(finding.evidence)});
    grid.severities.push_back(finding.safety                        ? Severity::critical
                              : finding.concern == Concern::quality ? Severity::warning
                                                                    : Severity::info);
    grid.brief_rows += finding.safety ? 1 : 0;
  }
  return grid;
}

}  // namespace

void add_reviews(Document& document, const State& state) {
  if (!state.counts) return;
  const Say& say = document.say;
  const Sentiment& sentiment = state.sentiment;
  document.parts.emplace_back(D::Heading{sentiment.of_new_reviews
                                             ? say("New reviews", "新着レビュー")
                                             : say("Reviews of the last 7 days", "直近7日のレビュー")});
  std::vector<D::Figure> cards{{say("Positive", "高評価"), grouped(sentiment.positive)},
                               {say("Neutral", "普通"), grouped(sentiment.neutral)},
                               {say("Negative", "低評価"), grouped(sentiment.negative)}};
  if (sentiment.unrated > 0) cards.push_back({say("Unrated", "評価なし"), grouped(sentiment.unrated)});
  cards.push_back(
      {say("Safety reports", "安全に関する報告"), grouped(std::ranges::count_if(state.findings, &Finding::safety))});
  if (sentiment.rating)
    cards.push_back({say("Average of 7 days", "7日間の平均評価"), fmt::format("{:.2f}", *sentiment.rating)});
  if (sentiment.rating && sentiment.rating_before)
    cards.push_back({say("Against the 4 weeks before", "前4週との差"),
                     fmt::format("{:+.2f}", *sentiment.rating - *sentiment.rating_before)});
  document.parts.emplace_back(std::move(cards));
  if (state.findings.empty()) {
    document.parts.emplace_back(D::Paragraph{say("Nothing to report.", "報告すべきレビューはありません。")});
  } else {
    document.parts.emplace_back(findings_table(state.findings, say));
  }
}

}  // namespace stepgraph::shop
