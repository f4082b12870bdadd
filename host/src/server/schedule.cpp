#include "schedule.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <span>
#include <stepgraph/error.hpp>
#include <vector>

#include "fields.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono;
using namespace std::string_view_literals;
using Names = std::span<const std::string_view>;

constexpr std::array weekday_names{"sunday"sv,   "monday"sv, "tuesday"sv, "wednesday"sv,
                                   "thursday"sv, "friday"sv, "saturday"sv};
constexpr std::array month_names{""sv,     "january"sv, "february"sv,  "march"sv,   "april"sv,    "may"sv,     "june"sv,
                                 "july"sv, "august"sv,  "september"sv, "october"sv, "november"sv, "december"sv};

[[noreturn]] void unreadable(std::string_view part) {
  throw std::invalid_argument(concat("it cannot have ", quote(part)));
}

std::size_t read_value(std::string_view text, std::size_t least, std::size_t most, Names names = {}) {
  const auto named =
      std::ranges::find_if(names, [&](std::string_view name) { return text.size() >= 3 && name.starts_with(text); });
  if (named != names.end()) return static_cast<std::size_t>(named - names.begin());
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < least || value > most) unreadable(text);
  return value;
}

/// A list of values and ranges, each with an optional step: "1-5,*/15".
std::bitset<60> read_set(const std::string& field, std::size_t least, std::size_t most, Names names = {}) {
  std::bitset<60> set;
  for (const std::string& item : words_in(boost::to_lower_copy(field), ",")) {
    const std::size_t slash = item.find('/');
    const std::string range = item.substr(0, slash);
    const std::size_t dash = range.find('-');
    const std::size_t first = range == "*" ? least : read_value(range.substr(0, dash), least, most, names);
    std::size_t last = dash != std::string::npos ? read_value(range.substr(dash + 1), least, most, names)
                       : range == "*" || slash != std::string::npos ? most
                                                                    : first;
    if (last == 0 && first > 0 && most == 7) last = 7;  // A week may end on Sunday.
    if (last < first) unreadable(item);
    const std::size_t step = slash == std::string::npos ? 1 : read_value(item.substr(slash + 1), 1, 60);
    for (std::size_t value = first; value <= last; value += step) set.set(value);
  }
  return set;
}

std::bitset<60> read_weekdays(const std::string& field) {
  std::bitset<60> set = read_set(field, 0, 7, weekday_names);
  return set.set(0, set[0] || set[7]);
}

}  // namespace

Schedule::Schedule(const std::string& text, const std::string& zone) : zone_(zone) {
  try {
    if (text.size() > 500) throw std::invalid_argument("it is over 500 bytes");
    std::vector<std::string> words = words_in(text, " \t");
    const auto is_zone = [](const std::string& word) {
      return word == "UTC" || (word.find('/') != std::string::npos && word.front() >= 'A' && word.back() > '9') ||
             word.starts_with("Etc/");
    };
    if (const auto named = std::ranges::find_if(words, is_zone); named != words.end()) {
      zone_ = TimeZone(*named);
      words.erase(named);
    }
    text.find(':') == std::string::npos ? read_cron(words) : read_words(words);
    if (!find_next(sys_days(2000y / 1 / 1))) throw std::invalid_argument("it never fires");
  } catch (const std::invalid_argument& problem) {
    throw Error(Errc::invalid_input,
                concat("cannot read the schedule ", quote(text.substr(0, 100)), ": ", problem.what(),
                       R"(; write it like "09:00 Asia/Tokyo every day" or "0 9 * * 1-5")"));
  }
}

void Schedule::read_cron(const std::vector<std::string>& fields) {
  if (fields.size() != 5) throw std::invalid_argument("it has no time of day, and is not five cron fields");
  const Set of_hour = read_set(fields[0], 0, 59);
  const Set of_day = read_set(fields[1], 0, 23);
  for (std::size_t minute = 0; minute < std::size_t{24} * 60; ++minute) {
    if (of_day[minute / 60] && of_hour[minute % 60]) times_.emplace_back(minute);
  }
  days_ = read_set(fields[2], 1, 31);
  months_ = read_set(fields[3], 1, 12, month_names);
  weekdays_ = read_weekdays(fields[4]);
  takes_either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
}

void Schedule::read_words(const std::vector<std::string>& words) {
  Set named_days;
  for (std::string word : words_in(boost::to_lower_copy(join(words, " ")), " ,")) {
    if (const std::size_t colon = word.find(':'); colon != std::string::npos) {
      if (word.size() != colon + 3) unreadable(word);
      times_.emplace_back(60 * read_value(word.substr(0, colon), 0, 23) + read_value(word.substr(colon + 1), 0, 59));
    } else if (word != "every" && word != "at" && word != "on" && word != "and") {
      if (word.ends_with("days") || word == "weekends") word.pop_back();
      if (word.front() <= '9') unreadable(word);
      named_days |= read_weekdays(word == "day" || word == "daily" ? "*"
                                  : word == "weekday"              ? "1-5"
                                  : word == "weekend"              ? "0,6"
                                                                   : word);
    }
  }
  if (named_days.any()) weekdays_ = named_days;
  std::ranges::sort(times_);
}

bool Schedule::includes(local_days day) const {
  const year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (takes_either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<Time> Schedule::find_next(Time time) const {
  // The calendar repeats within this time, leap days on each weekday included.
  constexpr days longest_gap{41 * 366};
  const local_seconds now = zone_.local(floor<seconds>(time));
  for (local_days day = floor<days>(now); day < now + longest_gap && !times_.empty(); day += days{1}) {
    if (!includes(day)) continue;
    for (const minutes time_of_day : times_) {
      if (day + time_of_day > now && zone_.instant(day + time_of_day) > time) return zone_.instant(day + time_of_day);
    }
  }
  return std::nullopt;
}

Time Schedule::next_after(Time time) const { return find_next(time).value_or(Time::max()); }

}  // namespace stepgraph::host
