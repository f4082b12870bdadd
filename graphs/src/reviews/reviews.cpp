#include "reviews.hpp"

#include <boost/crc.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <ranges>
#include <stepgraph/detail/sort.hpp>
#include <stepgraph/detail/text.hpp>

#include "../files/table.hpp"
#include "../memory.hpp"
#include "classify.hpp"

namespace stepgraph::shop {
namespace {

using std::chrono::days;
using Marks = boost::unordered_flat_set<std::uint64_t>;

constexpr std::size_t mark_digits = 16;
constexpr std::size_t max_candidate_characters = 2000;

/// Marks are stored, so this must never change.
std::uint64_t mark_of(std::string_view text) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, UINT64_MAX, UINT64_MAX, true, true> crc;
  crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

std::string spell(std::uint64_t mark) { return fmt::format("{:016x}", mark); }

Marks seen_marks(const Reading& reading) {
  Marks marks;
  for (const Json& item : recall(reading, Memory::seen_reviews)) {
    const std::string_view digits = item.as_string();
    for (std::size_t at = 0; at + mark_digits <= digits.size(); at += mark_digits) {
      std::uint64_t mark = 0;
      std::from_chars(&digits[at], &digits[at] + mark_digits, mark, 16);
      marks.insert(mark);
    }
  }
  return marks;
}

struct Review {
  Finding finding;
  std::uint64_t identity = 0;  ///< The same in every export, edited or not.
  std::uint64_t mark = 0;      ///< Changes with the rating and the words, so that an edited review is read again.
  std::string text;            ///< Kept only if a model may want it.
};

std::optional<double> read_rating(Table& table) {
  if (const std::string word = keyword(table.text(Column::rating)); word.empty() || word == "na") return std::nullopt;
  const std::optional<Decimal> rating = table.number(Column::rating);
  if (rating && (rating->real() < 0 || rating->real() > 5)) table.fail(Column::rating, "is not a rating from 1 to 5");
  return rating ? std::optional(rating->real()) : std::nullopt;
}

/// Tells apart rows of one file that have the same mark: they are several reviews.
class Repeats {
 public:
  std::uint64_t distinct(std::uint64_t mark) {
    const int before = counts_[mark]++;
    return before == 0 ? mark : mark_of(concat(spell(mark), before));
  }

 private:
  boost::unordered_flat_map<std::uint64_t, int> counts_;
};

Review read_review(Table& table, Repeats& repeats) {
  if (table.has(Column::rating) && !table.reaches(Column::rating)) table.fail(Column::rating, "");
  Review review{.finding = {.id = std::string(table.text(Column::id)),
                            .sku = one_line(table.text(Column::sku)),
                            .rating = read_rating(table)},
                .text = plain_text(concat(table.text(Column::headline), '\n', table.text(Column::text)))};
  Finding& finding = review.finding;
  if (!table.text(Column::date).empty()) finding.date = table.date();
  const std::string name =
      concat(finding.id, '\n', finding.sku, '\n', finding.id.empty() && finding.date ? format_date(*finding.date) : "");
  review.mark = repeats.distinct(
      mark_of(concat(name, '\n', std::llround(10 * finding.rating.value_or(0)), '\n', keyword(review.text))));
  review.identity = finding.id.empty()
                        ? review.mark
                        : repeats.distinct(mark_of(concat(name, format_date(finding.date.value_or(Date{})))));
  if (finding.id.empty()) finding.id = spell(review.mark);
  return review;
}

void average_ratings(const std::vector<Review>& reviews, Date as_of, Sentiment& sentiment) {
  const auto average = [&](days from, days to) -> std::optional<double> {
    double sum = 0;
    double count = 0;
    for (const Review& review : reviews) {
      const Finding& finding = review.finding;
      if (!finding.rating || !finding.date || as_of - *finding.date < from || as_of - *finding.date >= to) continue;
      sum += *finding.rating;
      ++count;
    }
    return count > 0 ? std::optional(std::round(100 * sum / count) / 100) : std::nullopt;
  };
  sentiment.rating = average(days{0}, days{7});
  sentiment.rating_before = average(days{7}, days{35});
}

void report_on(Review&& review, Reviews& result) {
  const std::optional<double> rating = review.finding.rating;
  Sentiment& sentiment = result.sentiment;
  ++(!rating                       ? sentiment.unrated
     : *rating <= best_bad_rating  ? sentiment.negative
     : *rating < worst_good_rating ? sentiment.neutral
                                   : sentiment.positive);
  if (!review.text.empty()) result.candidates.push_back({review.finding, std::move(review.text)});
  if (is_worth_reporting(review.finding)) result.findings.push_back(std::move(review.finding));
}

std::vector<Review> read_files(std::span<const Export> files, const Reading& reading, const ReviewOptions& options,
                               const Marks& seen, Remarks& remarks) {
  const std::filesystem::path& own = reading.input.vocabulary;
  const Export own_file{std::make_shared<std::filesystem::path>(own), own, ""};
  const Vocabulary vocabulary(own.empty() ? nullptr : &own_file);
  std::vector<Review> reviews;
  Marks identities;
  Marks marks;
  for (const Export& file : files | std::views::reverse) {
    Table table(file, find_layout(file, FileKind::reviews, reading.input.formats), reading);
    Repeats repeats;
    while (table.next_row()) {
      if (table.is_skipped()) continue;
      Review review = read_review(table, repeats);
      const bool is_replaced = !identities.insert(review.identity).second;
      if (!marks.insert(review.mark).second) continue;
      if (is_replaced || !seen.contains(review.mark)) classify(review.finding, trim(review.text), vocabulary);
      // What looks like an edit may be another sheet's review with the same number, so a hazard stays.
      if (is_replaced && !review.finding.safety) continue;
      const bool is_wanted = options.max_candidates > 0 && !seen.contains(review.mark);
      review.text = is_wanted ? one_line(trim(review.text), max_candidate_characters) : std::string();
      review.text.shrink_to_fit();
      reviews.push_back(std::move(review));
    }
    remarks.files.insert(remarks.files.begin(), table.summary());
    if (!table.has(Column::rating)) {
      remarks.warnings.push_back(reading.say("{} has no rating column, so its reviews are sorted by their words alone.",
                                             "{} には評価の列がないため、本文だけで分類しました。",
                                             file.origin.file_name()));
    }
  }
  return reviews;
}

}  // namespace

Reviews read_reviews(std::span<const Export> files, const Reading& reading, const ReviewOptions& options) {
  Reviews result;
  result.sentiment.of_new_reviews = options.scope == ReviewScope::unseen;
  const Marks seen = options.scope == ReviewScope::unseen ? seen_marks(reading) : Marks{};
  std::vector<Review> reviews = read_files(files, reading, options, seen, result.remarks);

  std::optional<Date> last_day;
  for (const FileRead& file : result.remarks.files) last_day = std::max(last_day, file.last_day);
  result.as_of = options.as_of().value_or(last_day.value_or(std::chrono::floor<days>(reading.intake.now)));
  average_ratings(reviews, result.as_of, result.sentiment);
  for (Review& review : reviews) {
    const Finding& finding = review.finding;
    ++result.counts.reviews;
    result.counts.rating_le_2 += finding.rating && *finding.rating <= best_bad_rating ? 1 : 0;
    // A review that is newer than the sales is still reported, unless the run is as of a day that was asked for.
    if (reading.input.date && finding.date > *reading.input.date) continue;
    const bool is_recent = !finding.date || result.as_of - *finding.date < days{7};
    if (options.scope == ReviewScope::unseen ? seen.contains(review.mark) : !is_recent) continue;
    if (options.scope == ReviewScope::unseen) result.unseen += spell(review.mark);
    report_on(std::move(review), result);
  }
  sort_findings(result.findings);
  detail::sort_stably(result.candidates, {},
                      [](const Candidate& candidate) { return candidate.finding.rating.value_or(3); });
  if (result.candidates.size() > options.max_candidates) {
    result.remarks.warnings.push_back(
        reading.say("The model reads only the {} lowest-rated of {} reviews; see --model-reviews.",
                    "モデルが読むのは {1} 件のうち評価の低い {0} 件です（--model-reviews）。", options.max_candidates,
                    grouped(std::ssize(result.candidates))));
    result.candidates.resize(options.max_candidates);
  }
  return result;
}

void remember_reviews(const State& state, Store& store) {
  if (!state.unseen.empty())
    store.put(space_of(state, Memory::seen_reviews), spell(mark_of(state.unseen)), Json(state.unseen));
}

}  // namespace stepgraph::shop
