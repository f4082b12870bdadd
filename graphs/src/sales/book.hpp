#pragma once

#include <deque>

#include "../files/export.hpp"
#include "../files/numbers.hpp"

namespace stepgraph::shop {

/// The day of a row whose file has no dates.
inline constexpr Date undated = Date::min();

struct Entry {
  enum class Kind : std::uint8_t { sale, refund, discount };

  Date day = undated;
  std::uint64_t order = 0;  ///< A hash of its id, or 0.
  Decimal value{};
  std::uint32_t product = 0;
  std::int32_t quantity = 0;
  std::uint32_t file = 0;  ///< In `Book::remarks`.
  std::uint16_t currency = 0;
  Kind kind = Kind::sale;
  bool is_unpriced = false;
};

struct Listing {
  std::string sku;
  std::string title;
  std::uint64_t loose = 0;  ///< A hash of its loose SKU.
};

/// The counted lines of all the sales files, in a form that takes 40 bytes each.
struct Book {
  std::deque<Entry> entries;
  std::vector<Listing> products{{}};        ///< The first stands for no product.
  std::vector<std::string> currencies{""};  ///< The first stands for one that is not yet known.
  std::deque<std::vector<bool>> sold_in;    ///< For each of `remarks.files`, which products it sells.
  std::vector<std::size_t> successors;      ///< For each, the file that carries it on, or else itself.
  bool has_orders = true;
  bool has_prices = false;
  /// SKUs were put in upper case, as their format asks, so other files' SKUs must be compared in upper case too.
  bool folded_case = false;
  Remarks remarks;

  /// Whether any file reaches over this day, so that no rows mean no sales.
  [[nodiscard]] bool covers(Date day) const {
    return std::ranges::any_of(remarks.files, [&](const FileRead& file) {
      return file.first_day && *file.first_day <= day && day <= std::max(file.last_day, file.whole_until);
    });
  }
  [[nodiscard]] std::optional<Date> first_day() const;
  [[nodiscard]] std::optional<Date> last_day() const;
  /// The last day that the source of this file has in whole, in this file or those that carry it on.
  [[nodiscard]] Date whole_until(std::size_t file) const;
  /// The last day for which every source that sells the product has been exported.
  [[nodiscard]] Date known_until(std::size_t product) const;
};

/// A day whose last row and export are from before this time is incomplete.
inline constexpr std::string_view end_of_trade = "21:00";

[[nodiscard]] inline Date last_whole_day(const State& state) {
  return state.as_of - std::chrono::days{state.day_is_unfinished ? 1 : 0};
}

/// Where an order is in several files, only the last of them counts.
[[nodiscard]] Book read_sales(std::span<const Export> files, const Reading& reading);

}  // namespace stepgraph::shop
