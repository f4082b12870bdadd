#include "dates.hpp"

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace stepgraph::shop {
namespace {

using namespace std::literals;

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
    const bool numeric = is_digit(text.front());
    const std::string_view word(
        text.begin(), std::ranges::find_if(text, [&](char c) { return numeric ? !is_digit(c) : !is_letter(c); }));
    text.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.empty()) continue;
    if (numeric) {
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
  return date.ok() && full_year >= 1900 && full_year < 2200 ? std::optional<Date>(date) : std::nullopt;
}

/// Seconds or milliseconds since 1970, from 1973 to 2199.
std::optional<std::chrono::sys_seconds> read_unix_time(std::string_view cell) {
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  if ((cell.size() != 9 && cell.size() != 10 && cell.size() != 13) || !std::ranges::all_of(cell, is_digit))
    return std::nullopt;
  std::int64_t seconds = 0;
  cell = cell.substr(0, 10);
  std::from_chars(cell.data(), cell.data() + cell.size(), seconds);
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  return time < Date(2200y / 1 / 1) ? std::optional(time) : std::nullopt;
}

/// Takes up to two digits from the front of `text`.
int take_number(std::string_view& text) {
  int value = 0;
  for (int place = 0; place < 2 && !text.empty() && is_digit(text.front()); ++place, text.remove_prefix(1))
    value = value * 10 + (text.front() - '0');
  return value;
}

std::optional<std::chrono::minutes> read_offset(std::string_view zone) {
  // CST and IST are left out, since each names more than one zone.
  constexpr std::array<std::pair<std::string_view, int>, 15> names{{{"Z", 0},
                                                                    {"UTC", 0},
                                                                    {"GMT", 0},
                                                                    {"BST", 1},
                                                                    {"CET", 1},
                                                                    {"CEST", 2},
                                                                    {"JST", 9},
                                                                    {"KST", 9},
                                                                    {"EST", -5},
                                                                    {"EDT", -4},
                                                                    {"CDT", -5},
                                                                    {"MST", -7},
                                                                    {"MDT", -6},
                                                                    {"PST", -8},
                                                                    {"PDT", -7}}};
  if (const std::size_t sign = zone.find_first_of("+-"); sign != std::string_view::npos) {
    std::string_view rest = zone.substr(sign + 1);
    const std::chrono::hours hours(take_number(rest));
    if (rest.starts_with(':')) rest.remove_prefix(1);
    const std::chrono::minutes offset = hours + std::chrono::minutes(take_number(rest));
    return rest.empty() ? std::optional(zone[sign] == '-' ? -offset : offset) : std::nullopt;
  }
  const auto found = std::ranges::find(names, upper_case(zone), &std::pair<std::string_view, int>::first);
  return found == names.end() ? std::nullopt : std::optional<std::chrono::minutes>(std::chrono::hours(found->second));
}

}  // namespace

Readings<Date> read_date(std::string_view typed, bool year_first) {
  const std::string narrow = is_ascii(typed) ? "" : normalized(typed, Form::compatible);
  const std::string_view cell = narrow.empty() ? typed : narrow;
  const auto only = [](std::optional<Date> date) { return Readings<Date>{date, date}; };
  if (const auto time = read_unix_time(cell)) return only(std::chrono::floor<std::chrono::days>(*time));
  const DateParts parts = split_date(cell);
  if (parts.size() < 3) return {};
  if (parts[0].digits == 4 || (year_first && parts[2].digits <= 2))
    return only(make_date(parts[0], parts[1], parts[2]));
  if (parts[0].digits == 0) return only(make_date(parts[2], parts[0], parts[1]));
  // Nobody writes the month first between points.
  const bool day_first = parts[1].digits == 0 || cell.substr(parts[0].digits).starts_with('.');
  if (day_first) return only(make_date(parts[2], parts[1], parts[0]));
  return {make_date(parts[2], parts[1], parts[0]), make_date(parts[2], parts[0], parts[1])};
}

std::optional<TimeOfDay> read_time_of_day(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  if (colon == std::string_view::npos || colon == 0) {
    const auto time = read_unix_time(cell);
    return time ? std::optional(TimeOfDay{time->time_since_epoch() % 24h, 0min, false}) : std::nullopt;
  }
  std::string_view rest = cell.substr(colon - (colon > 1 && is_digit(cell[colon - 2]) ? 2 : 1));
  std::array<int, 3> fields{take_number(rest)};
  for (std::size_t field = 1; field < fields.size() && rest.starts_with(':'); ++field) {
    rest.remove_prefix(1);
    fields.at(field) = take_number(rest);
  }
  if (rest.starts_with('.')) rest.remove_prefix(std::min(rest.find_first_not_of(".0123456789"), rest.size()));
  rest = trim(rest);
  if (const std::string half = upper_case(rest.substr(0, 2)); half == "AM" || half == "PM") {
    fields[0] = fields[0] % 12 + (half == "PM" ? 12 : 0);
    rest = trim(rest.substr(2));
  }
  if (fields[0] > 23 || fields[1] > 59 || fields[2] > 60) return std::nullopt;
  const std::optional<std::chrono::minutes> offset = rest.empty() ? std::nullopt : read_offset(rest);
  return TimeOfDay{fields[0] * 1h + fields[1] * 1min + std::min(fields[2], 59) * 1s, offset, !rest.empty() && !offset};
}

}  // namespace stepgraph::shop
