#include <array>
#include <charconv>
#include <cstdio>
#include <stepgraph/time.hpp>

namespace stepgraph {
namespace {

using namespace std::chrono;

/// Reads fixed-width pieces from the front of a text, and remembers whether any was missing.
struct Scanner {
  std::string_view rest;
  bool ok = true;

  bool skip(std::string_view any_of) {
    if (rest.empty() || any_of.find(rest.front()) == std::string_view::npos) return false;
    rest.remove_prefix(1);
    return true;
  }
  unsigned number(std::string_view separators, std::size_t width, unsigned max) {
    ok = ok && (separators.empty() || skip(separators)) && rest.size() >= width;
    if (!ok) return 0;
    unsigned value = 0;
    ok = std::from_chars(rest.begin(), rest.begin() + width, value).ptr == rest.begin() + width && value <= max;
    rest.remove_prefix(width);
    return value;
  }
  minutes hours_and_minutes(std::string_view separators) {
    const hours whole{number(separators, 2, 23)};
    return whole + minutes{number(":", 2, 59)};
  }
};

}  // namespace

Time system_time() { return floor<Duration>(system_clock::now()); }

std::string format_date(Date date) {
  const year_month_day day{date};
  std::array<char, 32> text{};
  const int size = std::snprintf(text.data(), text.size(), "%04d-%02u-%02u", static_cast<int>(day.year()),
                                 static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
  return {text.data(), static_cast<std::size_t>(size)};
}

std::string format_instant(Instant instant) {
  const Date date = floor<days>(instant.seconds);
  const hh_mm_ss clock{instant.seconds - date};
  std::array<char, 96> digits{};
  const int size = std::snprintf(digits.data(), digits.size(), "T%02ld:%02ld:%02ld.%09ld", clock.hours().count(),
                                 clock.minutes().count(), clock.seconds().count(), instant.fraction.count());
  std::string_view time{digits.data(), static_cast<std::size_t>(size)};
  time = time.substr(0, time.find_last_not_of('0') + 1);
  if (time.ends_with('.')) time.remove_suffix(1);
  return format_date(date).append(time) + 'Z';
}

std::optional<Instant> parse_instant(std::string_view text) {
  Scanner in{text};
  const year_month_day date{year{static_cast<int>(in.number("", 4, 9999))}, month{in.number("-", 2, 12)},
                            day{in.number("-", 2, 31)}};
  if (!in.ok || !date.ok()) return std::nullopt;
  Instant instant{sys_days{date}};
  if (in.rest.empty()) return instant;

  instant.seconds += in.hours_and_minutes("Tt ");
  instant.seconds += seconds{in.number(":", 2, 59)};
  if (in.ok && in.skip(".")) {
    for (nanoseconds unit = 100ms; !in.rest.empty() && in.rest.front() >= '0' && in.rest.front() <= '9'; unit /= 10) {
      instant.fraction += unit * in.number("", 1, 9);
    }
  }
  if (!in.skip("Zz")) {
    const int sign = in.rest.starts_with('-') ? -1 : 1;
    instant.seconds -= sign * in.hours_and_minutes("+-");
  }
  return in.ok && in.rest.empty() ? std::optional(instant) : std::nullopt;
}

}  // namespace stepgraph
