#include "numbers.hpp"

#include <algorithm>

namespace stepgraph::shop {
namespace {

using namespace std::string_view_literals;

/// Each sign, and the currencies that use it, the likeliest first.
constexpr std::array<std::pair<std::string_view, std::string_view>, 18> signs{
    {{"$", "USD CAD AUD NZD SGD HKD TWD MXN BRL ARS CLP COP"},
     {"US$", "USD"},
     {"CA$", "CAD"},
     {"C$", "CAD"},
     {"A$", "AUD"},
     {"AU$", "AUD"},
     {"MX$", "MXN"},
     {"R$", "BRL"},
     {"£", "GBP"},
     {"€", "EUR"},
     {"¥", "JPY CNY"},
     {"円", "JPY"},
     {"元", "CNY TWD"},
     {"₹", "INR"},
     {"₩", "KRW"},
     {"kr", "SEK DKK NOK ISK"},
     {"kr.", "DKK SEK NOK ISK"},
     {"zł", "PLN"}}};

auto find_sign(std::string_view mark) {
  return std::ranges::find(signs, mark, &std::pair<std::string_view, std::string_view>::first);
}

bool is_currency(std::string_view mark) {
  const auto capitals = [](std::string_view code) {
    return std::ranges::all_of(code, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  return find_sign(mark) != signs.end() || (mark.size() == 3 && capitals(mark)) ||
         (mark.size() <= 3 && mark.ends_with('$') && capitals(mark.substr(0, mark.size() - 1)));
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
  if (std::ranges::none_of(digits, [](char c) { return c == 'e' || c == 'E'; })) return std::nullopt;
  std::string text(digits);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || *end != '\0' || value > 1e11) return std::nullopt;
  return Decimal{std::llround((negative ? -value : value) * Decimal::scale)};
}

/// A number's digits, and what stood around them.
struct Spelling {
  std::string digits;
  std::string mark;
  bool negative = false;
};

Spelling take_apart(std::string_view typed) {
  const std::string cell = normalized(typed, Form::compatible);
  std::size_t begin = cell.find_first_of("0123456789");
  if (begin == std::string::npos) return {};
  if (begin > 0 && (cell[begin - 1] == '.' || cell[begin - 1] == ',')) --begin;
  const std::size_t end = cell.find_last_of("0123456789") + 1;

  std::string around = cell.substr(0, begin) + cell.substr(end);
  const auto remove = [&](std::string_view mark) {
    const std::size_t at = around.find(mark);
    return at != std::string::npos && (around.erase(at, mark.size()), true);
  };
  const bool negative = remove("-") || remove("−") || (remove("(") && remove(")"));
  if (!negative) remove("+");
  remove("'");  // A spreadsheet's mark for a number kept as text.
  return {cell.substr(begin, end - begin), std::string(trim(around)), negative};
}

bool is_bare(std::string_view cell) {
  return !cell.empty() && is_digit(cell.front()) && is_digit(cell.back()) && is_ascii(cell);
}

Readings<Decimal> read_bare(std::string_view digits, bool negative) {
  // Only three digits after the last mark can be a group, so the usual number needs one reading.
  const auto last_mark = std::find_if_not(digits.rbegin(), digits.rend(), is_digit);
  if (last_mark == digits.rend() || (*last_mark == '.' && last_mark - digits.rbegin() != 3)) {
    const std::optional<Decimal> value = read_digits(digits, '.', negative);
    return {value, last_mark == digits.rend() ? value : std::nullopt};
  }
  const Readings<Decimal> plain{read_digits(digits, '.', negative), read_digits(digits, ',', negative)};
  if (plain.first || plain.second) return plain;
  const std::optional<Decimal> scientific = read_scientific(digits, negative);
  return {scientific, scientific};
}

}  // namespace

std::string Decimal::text(std::size_t least_decimals) const {
  std::string fraction = std::to_string(std::abs(units % scale) + scale).substr(1);
  while (fraction.size() > least_decimals && fraction.ends_with('0')) fraction.pop_back();
  return concat(units < 0 ? "-" : "", std::abs(units / scale), fraction.empty() ? "" : ".", fraction);
}

Readings<Decimal> read_number(std::string_view typed) {
  if (is_bare(typed)) return read_bare(typed, false);
  const Spelling spelling = take_apart(typed);
  if (spelling.digits.empty() || (!spelling.mark.empty() && !is_currency(spelling.mark))) return {};
  return read_bare(spelling.digits, spelling.negative);
}

std::string currency_in(std::string_view typed, std::string_view preferred) {
  if (is_bare(typed)) return {};
  std::string mark = take_apart(typed).mark;
  const auto sign = find_sign(mark);
  if (sign == signs.end()) return mark.ends_with('$') ? mark.substr(0, mark.size() - 1) + 'D' : mark;
  const bool fits = !preferred.empty() && sign->second.find(preferred) != std::string_view::npos;
  return std::string(fits ? preferred : sign->second.substr(0, 3));
}

std::size_t decimals_of(std::string_view currency) {
  constexpr std::array whole{"JPY"sv, "KRW"sv, "VND"sv, "CLP"sv, "ISK"sv};
  return std::ranges::find(whole, currency) == whole.end() ? 2 : 0;
}

}  // namespace stepgraph::shop
