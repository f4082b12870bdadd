#include "overlap.hpp"

#include <boost/container_hash/hash.hpp>
#include <ranges>

namespace stepgraph::shop {
namespace {

using Marks = std::vector<std::uint64_t>;

template <class... Parts>
std::uint64_t hash_of(const Parts&... parts) {
  std::size_t seed = 0;
  (boost::hash_combine(seed, parts), ...);
  return seed;
}

std::int64_t number_of(Date day) { return day.time_since_epoch().count(); }

/// The rows that have no order id, by day.
std::map<Date, Marks> anonymous_rows(const Book& book, std::size_t first, std::size_t last) {
  std::map<Date, Marks> days;
  for (std::size_t index = first; index < last; ++index) {
    const Entry& entry = book.entries[index];
    if (entry.order == 0)
      days[entry.day].push_back(hash_of(entry.product, entry.quantity, entry.value.units, entry.currency, entry.kind));
  }
  for (auto& [day, marks] : days) std::ranges::sort(marks);
  return days;
}

/// Two exports overlap if, on every day that they share, one has all the rows of the other. The fuller one then counts.
std::size_t settle_anonymous_rows(Book& book, std::size_t first) {
  const std::map<Date, Marks> known = anonymous_rows(book, 0, first);
  if (known.empty()) return 0;
  std::map<Date, bool> known_is_fuller;
  bool all_repeat = true;
  for (const auto& [day, marks] : anonymous_rows(book, first, book.entries.size())) {
    const auto other = known.find(day);
    if (other == known.end()) continue;
    known_is_fuller[day] = std::ranges::includes(other->second, marks);
    all_repeat &= known_is_fuller[day] || std::ranges::includes(marks, other->second);
  }
  if (!all_repeat) return known_is_fuller.size();
  std::deque<Entry> kept;
  for (std::size_t index = 0; const Entry& entry : book.entries) {
    const auto shared = entry.order == 0 ? known_is_fuller.find(entry.day) : known_is_fuller.end();
    const bool is_known = index++ < first;
    if (shared == known_is_fuller.end() || shared->second == is_known) kept.push_back(entry);
  }
  book.entries = std::move(kept);
  return 0;
}

/// A refund that is a row of its own may come in a later export than its sale, which it must not displace.
bool is_own_refund(const Entry& entry) { return entry.kind == Entry::Kind::refund && entry.product != 0; }

std::uint64_t key_of(const Entry& entry, SalesRows rows) {
  return rows == SalesRows::totals ? hash_of(number_of(entry.day), entry.product, entry.currency)
                                   : hash_of(entry.order, number_of(entry.day), is_own_refund(entry));
}

std::uint64_t line_key(const Entry& entry, int days_later) {
  return hash_of(entry.product, entry.order, number_of(entry.day) + days_later, entry.kind);
}

}  // namespace

void Overlap::claim(const Entry& entry, SalesRows rows) {
  fresh_.insert(key_of(entry, rows));
  if (rows == SalesRows::order_lines && !is_own_refund(entry)) fresh_.insert({entry.order, line_key(entry, 0)});
}

bool Overlap::repeats(const Entry& entry, SalesRows rows) const {
  if (rows == SalesRows::totals ? entry.day == undated : entry.order == 0) return false;
  if (claimed_.contains(key_of(entry, rows))) return true;
  if (rows == SalesRows::payments) return entry.kind != Entry::Kind::refund && claimed_.contains(entry.order);
  // Exports in two time zones may put one order on neighbouring days.
  return rows == SalesRows::order_lines &&
         (claimed_.contains(line_key(entry, -1)) || claimed_.contains(line_key(entry, 1)));
}

std::size_t Overlap::settle(Book& book, std::size_t first, SalesRows rows) {
  const auto own = book.entries.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = std::remove_if(own, book.entries.end(), [&](const Entry& entry) { return repeats(entry, rows); });
  // An id that is known from another day is another shop's or channel's, and so another order.
  for (Entry& entry : std::ranges::subrange(own, end)) {
    if (rows == SalesRows::order_lines && claimed_.contains(entry.order)) entry.order = hash_of(entry.order, first);
  }
  book.entries.erase(end, book.entries.end());
  claimed_.insert(fresh_.begin(), fresh_.end());
  fresh_.clear();
  return settle_anonymous_rows(book, first);
}

}  // namespace stepgraph::shop
