#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "book.hpp"

namespace stepgraph::shop {

/// Tells which rows of a file repeat those of the files that were read before it.
class Overlap {
 public:
  /// Notes a row, counted or not, that has an order id or is a day's total.
  void claim(const Entry& entry, SalesRows rows);
  /// Removes the repeats among the book's entries from `first` on, which are those of one file. Returns how many days
  /// it shares with other files in rows that cannot be told apart from repeats, and that stay.
  std::size_t settle(Book& book, std::size_t first, SalesRows rows);

 private:
  [[nodiscard]] bool repeats(const Entry& entry, SalesRows rows) const;

  boost::unordered_flat_set<std::uint64_t> claimed_;
  boost::unordered_flat_set<std::uint64_t> fresh_;
};

}  // namespace stepgraph::shop
