#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <set>

#include "book.hpp"

namespace stepgraph::shop {

/// Tells which rows of a file repeat those of the files that were read before it.
class Overlap {
 public:
  struct Outcome {
    std::size_t repeats = 0;            ///< The entries that were removed.
    std::set<std::uint32_t> winners{};  ///< The files whose orders or totals count in their place.
    std::size_t doubtful_days = 0;      ///< Shared with other files, in rows that may be repeats but stay.
    std::size_t namesakes = 0;          ///< Orders that have only their id and day in common with another file's.
  };

  explicit Overlap(Book& book) : book_(book) {}

  /// Notes a row, counted or not, that has an order id or is a day's total. `sku` is as `Listing::loose`.
  void claim(const Entry& entry, std::uint64_t sku, SalesRows rows);
  /// Removes the repeats among the book's entries from `first` on, which are those of one file.
  Outcome settle(std::size_t first, SalesRows rows);

 private:
  using Claims = boost::unordered_flat_map<std::uint64_t, std::uint32_t>;

  /// The file that has the entry already.
  [[nodiscard]] std::optional<std::uint32_t> holder_of(const Entry& entry, SalesRows rows) const;
  [[nodiscard]] boost::unordered_flat_set<std::uint64_t> namesakes_from(std::size_t first) const;

  Book& book_;
  Claims claimed_;
  Claims fresh_;
};

}  // namespace stepgraph::shop
