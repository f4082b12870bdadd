#pragma once

#include <stepgraph/shop_files.hpp>

// Numbers and dates as people and spreadsheets write them.

namespace stepgraph::shop {

/// An exact decimal, in ten-thousandths.
struct Decimal {
  static constexpr std::int64_t scale = 10'000;
  std::int64_t units = 0;

  /// With two decimals if it has any, or more where it needs them.
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Decimal&) const = default;
};

/// What a cell means under each of two conventions. An empty reading is one that the cell rules out.
template <class T>
struct Readings {
  std::optional<T> first;
  std::optional<T> second;
};

/// With a decimal point, and with a decimal comma. Takes signs, brackets, currency marks and grouping.
[[nodiscard]] Readings<Decimal> read_number(std::string_view typed);
/// With the day first, and with the month first. Any time of day is passed over, so the day is the one written.
[[nodiscard]] Readings<Date> read_date(std::string_view typed);

/// Without the spaces around it, no-break and ideographic ones too.
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string upper_case(std::string_view text);
/// `composed` joins accents to their letters. `compatible` also narrows full-width letters and digits.
enum class Form { composed, compatible };
[[nodiscard]] std::string normalized(std::string_view text, Form form);
/// A heading or keyword without the differences that do not matter: letter case, spaces and punctuation.
[[nodiscard]] std::string keyword(std::string_view typed);

}  // namespace stepgraph::shop
