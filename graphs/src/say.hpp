#pragma once

#include <fmt/core.h>

#include <stepgraph/shop_state.hpp>

namespace stepgraph::shop {

/// Words a text in the reader's language. Both wordings stand together, so neither can be missing.
struct Say {
  Language language = Language::en;

  template <class... Values>
  [[nodiscard]] std::string operator()(const char* english, const char* japanese, const Values&... values) const {
    return fmt::vformat(language == Language::ja ? japanese : english, fmt::make_format_args(values...));
  }
};

/// An exact decimal with commas between its thousands.
[[nodiscard]] std::string grouped(std::string decimal);
[[nodiscard]] std::string grouped(std::int64_t number);
/// `value`, rounded as is usual for the currency, and followed by it. With no currency it is a number of units.
[[nodiscard]] std::string amount(double value, const std::string& currency);
[[nodiscard]] std::string amount(const Money& money);
/// Such as "-12%". A dash if there was nothing before.
[[nodiscard]] std::string change(double now, double before);
/// `what`, how many `items` there are, and the first few.
[[nodiscard]] std::string mention(std::string_view what, const std::vector<std::string>& items);

inline constexpr std::string_view no_currency = "XXX";

}  // namespace stepgraph::shop
