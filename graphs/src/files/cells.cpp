#include "cells.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace stepgraph::shop {
namespace {

using namespace std::string_view_literals;

constexpr std::array spaces{" "sv, "\t"sv, "\r"sv, "\n"sv, "\u00A0"sv, "\u202F"sv, "\u3000"sv, "\u200B"sv, "\uFEFF"sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Takes one of `options` from the front of `text`.
bool take(std::string_view& text, std::span<const std::string_view> options) {
  const auto found = std::ranges::find_if(options, [&](std::string_view option) { return text.starts_with(option); });
  if (found != options.end()) text.remove_prefix(found->size());
  return found != options.end();
}

/// Whether `text` is nothing, or a currency's sign or code.
bool is_currency(std::string_view text) {
  constexpr std::array signs{""sv,   "$"sv, "£"sv, "€"sv,  "¥"sv,   "￥"sv, "円"sv,
                             "元"sv, "₹"sv, "₩"sv, "kr"sv, "kr."sv, "zł"sv};
  const auto capitals = [](std::string_view code) {
    return std::ranges::all_of(code, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  return std::ranges::find(signs, text) != signs.end() || (text.size() == 3 && capitals(text)) ||
         (text.size() <= 3 && text.ends_with('$') && capitals(text.substr(0, text.size() - 1)));
}

/// `digits` with `mark` as its decimal mark, and any other mark between groups of digits.
std::optional<Decimal> read_digits(std::string_view digits, char mark, bool negative) {
  constexpr std::array group_marks{","sv, "."sv, "'"sv, "’"sv};
  constexpr std::int64_t max_whole = 1'000'000'000'000;
  std::int64_t whole = 0;
  int group = 0;
  bool grouped = false;
  while (!digits.empty() && digits.front() != mark) {
    if (is_digit(digits.front())) {
      whole = whole * 10 + (digits.front() - '0');
      digits.remove_prefix(1);
      ++group;
    } else {
      // Indian grouping has twos before the last three.
      const bool fits = whole > 0 && group <= 3 && group >= (grouped ? 2 : 1);
      if (!fits || (!take(digits, group_marks) && !take(digits, spaces))) return std::nullopt;
      grouped = true;
      group = 0;
    }
    if (whole > max_whole) return std::nullopt;
  }
  const std::string_view fraction = digits.substr(digits.empty() ? 0 : 1);
  if ((grouped && group != 3) || !std::ranges::all_of(fraction, is_digit)) return std::nullopt;
  std::int64_t units = whole;
  for (std::size_t place = 0; place < 4; ++place)
    units = units * 10 + (place < fraction.size() ? fraction[place] - '0' : 0);
  if (fraction.size() > 4 && fraction[4] >= '5') ++units;
  return Decimal{negative ? -units : units};
}

/// As a spreadsheet writes it: 1.4E+01.
std::optional<Decimal> read_scientific(std::string_view digits, bool negative) {
  if (digits.find_first_of("eE") == std::string_view::npos) return std::nullopt;
  std::string text(digits);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0' || value > 1e11) return std::nullopt;
  return Decimal{std::llround((negative ? -value : value) * Decimal::scale)};
}

std::optional<unsigned> month_named(std::string_view word) {
  constexpr std::array names{"january"sv, "february"sv, "march"sv,     "april"sv,   "may"sv,      "june"sv,
                             "july"sv,    "august"sv,   "september"sv, "october"sv, "november"sv, "december"sv};
  const std::string lower = keyword(word);
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return lower.size() >= 3 && name.starts_with(lower); });
  return found == names.end() ? std::nullopt : std::optional(static_cast<unsigned>(found - names.begin()) + 1);
}

struct DatePart {
  unsigned value;
  std::size_t digits;  ///< 0 for the name of a month.
};
using DateParts = boost::container::static_vector<DatePart, 3>;

/// The first three numbers or month names. Fewer if a time of day or anything else comes first.
DateParts split_date(std::string_view text) {
  constexpr std::array fillers{"st"sv,  "nd"sv,  "rd"sv,  "th"sv,  "of"sv,  "mon"sv,
                               "tue"sv, "wed"sv, "thu"sv, "fri"sv, "sat"sv, "sun"sv};
  DateParts parts;
  while (!text.empty() && parts.size() < 3) {
    const auto kind = is_digit(text.front()) ? is_digit : is_letter;
    const std::string_view word(text.begin(), std::find_if_not(text.begin(), text.end(), kind));
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty()) continue;
    if (kind == is_digit) {
      unsigned value = 0;
      if (std::from_chars(word.begin(), word.end(), value).ec != std::errc{} || text.starts_with(':')) break;
      if (word.size() == 8 && parts.empty()) return {{value / 10'000, 4}, {value / 100 % 100, 2}, {value % 100, 2}};
      parts.push_back({value, word.size()});
    } else if (const std::optional<unsigned> month = month_named(word)) {
      parts.push_back({*month, 0});
    } else if (std::ranges::find(fillers, keyword(word).substr(0, 3)) == fillers.end()) {
      break;
    }
  }
  return parts;
}

std::optional<Date> make_date(DatePart year, DatePart month, DatePart day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits > 2 || day.digits == 0)
    return std::nullopt;
  const unsigned full_year = year.digits == 4 ? year.value : year.value + (year.value < 70 ? 2000 : 1900);
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(full_year)),
                                         std::chrono::month(month.value), std::chrono::day(day.value)};
  return date.ok() && full_year >= 1900 ? std::optional<Date>(date) : std::nullopt;
}

}  // namespace

std::string Decimal::text() const {
  std::string fraction = std::to_string(std::abs(units % scale) + scale).substr(1);
  while (fraction.size() > 2 && fraction.ends_with('0')) fraction.pop_back();
  return concat(units < 0 ? "-" : "", std::abs(units / scale), fraction == "00" ? "" : '.' + fraction);
}

Readings<Decimal> read_number(std::string_view typed) {
  const std::string narrow = std::ranges::all_of(typed, is_ascii) ? "" : normalized(typed, Form::compatible);
  const std::string_view cell = narrow.empty() ? typed : narrow;
  const auto first_digit = std::ranges::find_if(cell, is_digit);
  if (first_digit == cell.end()) return {};
  auto begin = static_cast<std::size_t>(first_digit - cell.begin());
  if (begin > 0 && (cell[begin - 1] == '.' || cell[begin - 1] == ',')) --begin;
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  const std::string_view digits = cell.substr(begin, end - begin);

  bool negative = false;
  if (digits.size() < cell.size()) {
    std::string around = concat(cell.substr(0, begin), cell.substr(end));
    const auto remove = [&](std::string_view mark) {
      const std::size_t at = around.find(mark);
      return at != std::string::npos && (around.erase(at, mark.size()), true);
    };
    negative = remove("-") || remove("−") || (remove("(") && remove(")"));
    if (!negative) remove("+");
    remove("'");  // A spreadsheet's mark for a number kept as text.
    if (!is_currency(trim(around))) return {};
  }
  if (const std::optional<Decimal> scientific = read_scientific(digits, negative)) return {scientific, scientific};
  return {read_digits(digits, '.', negative), read_digits(digits, ',', negative)};
}

Readings<Date> read_date(std::string_view typed) {
  const std::string narrow = std::ranges::all_of(typed, is_ascii) ? "" : normalized(typed, Form::compatible);
  const std::string_view cell = narrow.empty() ? typed : narrow;
  const DateParts parts = split_date(cell);
  if (parts.size() < 3) return {};
  const auto only = [](std::optional<Date> date) { return Readings<Date>{date, date}; };
  if (parts[0].digits == 4) return only(make_date(parts[0], parts[1], parts[2]));
  if (parts[0].digits == 0) return only(make_date(parts[2], parts[0], parts[1]));
  // Nobody writes the month first between points.
  const bool day_first = parts[1].digits == 0 || cell.substr(parts[0].digits).starts_with('.');
  if (day_first) return only(make_date(parts[2], parts[1], parts[0]));
  return {make_date(parts[2], parts[1], parts[0]), make_date(parts[2], parts[0], parts[1])};
}

std::string_view trim(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && is_ascii(c); };
  while (!text.empty() && !is_visible(text.front()) && take(text, spaces)) continue;
  while (!text.empty() && !is_visible(text.back())) {
    const auto space = std::ranges::find_if(spaces, [&](std::string_view option) { return text.ends_with(option); });
    if (space == spaces.end()) break;
    text.remove_suffix(space->size());
  }
  return text;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string normalized(std::string_view text, Form form) {
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer =
      form == Form::composed ? icu::Normalizer2::getNFCInstance(error) : icu::Normalizer2::getNFKCInstance(error);
  if (normalizer != nullptr)
    normalizer->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, error);
  if (error > U_ZERO_ERROR) throw std::runtime_error(u_errorName(error));
  return result;
}

std::string keyword(std::string_view typed) {
  constexpr std::array marks{"–"sv, "—"sv};
  const std::string narrow = normalized(typed, Form::compatible);
  std::string_view text = narrow;
  std::string word;
  while (!text.empty()) {
    if (take(text, spaces) || take(text, marks)) continue;
    const char c = text.front();
    if (is_letter(c) || is_digit(c) || !is_ascii(c)) word += is_letter(c) ? static_cast<char>(c | ' ') : c;
    text.remove_prefix(1);
  }
  return word;
}

}  // namespace stepgraph::shop
