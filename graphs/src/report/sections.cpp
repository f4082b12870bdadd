#include "sections.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

std::vector<D::Bullet> bullets_of(std::span<const std::string> texts) {
  std::vector<D::Bullet> bullets;
  for (const std::string& text : texts) bullets.push_back({text});
  return bullets;
}

void add_advice(Document& document, const State& state) {
  const Say& say = document.say;
  if (state.day_is_unfinished) {
    document.parts.emplace_back(
        D::Paragraph{say("{} was not over when the sales were exported, so it raises no alarm of a fall and does not "
                         "lower the forecast.",
                         "売上の出力時点で {} はまだ終わっていません。この日は減少の判定をせず、需要予測も下げません。",
                         format_date(state.as_of))});
  }
  if (const std::vector<std::string> actions = state.total ? state.actions : reminders(state); !actions.empty()) {
    document.parts.emplace_back(D::Heading{say("What to do", "今日の対応")});
    document.parts.emplace_back(bullets_of(actions));
  }
  const Commentary& commentary = state.commentary;
  if (commentary.drafts == 0 || !commentary.unfounded.empty()) return;
  document.parts.emplace_back(D::Heading{say("A model's commentary", "モデルによるコメント")});
  if (!commentary.text.empty()) document.parts.emplace_back(D::Paragraph{commentary.text});
  if (!commentary.actions.empty()) document.parts.emplace_back(bullets_of(commentary.actions));
  if (!commentary.note.empty()) document.parts.emplace_back(D::Paragraph{commentary.note});
}

void add_sources(Document& document, const State& state) {
  const Say& say = document.say;
  document.parts.emplace_back(D::Heading{say("The data", "データについて")});
  if (!state.warnings.empty()) document.parts.emplace_back(bullets_of(state.warnings));
  D::Grid files{
      {{say("File", "ファイル"), say("Read as", "形式"), say("Rows", "行数"), say("From", "開始"), say("To", "終了")}}};
  for (const FileRead& file : state.files) {
    files.rows.push_back(
        {file.name, file.format, grouped(file.rows), file.first_day ? format_date(*file.first_day) : "",
         file.last_day ? concat(format_date(*file.last_day), file.last_time.empty() ? "" : " ", file.last_time) : ""});
  }
  document.parts.emplace_back(std::move(files));
  document.parts.emplace_back(D::Paragraph{
      state.time_zone.empty() ? say("Days are as the files write them, with no time zone applied.",
                                    "日付はファイルの表記どおりで、時差の変換はしていません。")
                              : say("Days are those of {}.", "日付は {} の時刻によります。", state.time_zone)});
}

}  // namespace

std::string product_name(const std::string& sku, const std::string& title) {
  return title.empty() || title == sku ? sku : concat(sku, " (", one_line(title, 40), ')');
}

Document compose(const State& state) {
  Document document{{state.language}};
  const bool has_hazards = std::ranges::any_of(state.findings, &Finding::safety);
  add_advice(document, state);
  // A chat message may be cut short, so hazards come first.
  if (has_hazards) add_reviews(document, state);
  add_sales(document, state);
  if (!has_hazards) add_reviews(document, state);
  add_stock(document, state);
  add_sources(document, state);
  return document;
}

}  // namespace stepgraph::shop
