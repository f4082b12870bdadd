#pragma once

#include <stepgraph/codec.hpp>

#include "words.hpp"

namespace stepgraph::shop {

/// An exact decimal, in ten-thousandths.
struct Decimal {
  static constexpr std::int64_t scale = 10'000;
  std::int64_t units = 0;

  [[nodiscard]] bool is_whole() const { return units % scale == 0; }
  [[nodiscard]] double real() const { return static_cast<double>(units) / scale; }
  /// With more decimals where it needs them.
  [[nodiscard]] std::string text(std::size_t least_decimals = 0) const;
  auto operator<=>(const Decimal&) const = default;

  Decimal& operator+=(Decimal other) {
    if (__builtin_add_overflow(units, other.units, &units)) too_large();
    return *this;
  }
  Decimal operator*(std::int64_t times) const {
    Decimal product;
    if (__builtin_mul_overflow(units, times, &product.units)) too_large();
    return product;
  }

 private:
  [[noreturn]] static void too_large() {
    throw Error(Errc::invalid_input, "an amount is over the limit of 900 trillion");
  }
};

/// With a decimal point, and with a decimal comma. Takes signs, brackets, currency marks and grouping.
[[nodiscard]] Readings<Decimal> read_number(std::string_view typed);
/// The code of the currency that an amount is marked with, or "". `preferred` settles a sign that several share.
[[nodiscard]] std::string currency_in(std::string_view typed, std::string_view preferred);
[[nodiscard]] std::size_t decimals_of(std::string_view currency);

}  // namespace stepgraph::shop
