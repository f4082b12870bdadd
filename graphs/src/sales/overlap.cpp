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
      days[entry.day].push_back(
          hash_of(book.products[entry.product].loose, entry.quantity, entry.value.units, entry.currency, entry.kind));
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

std::uint64_t key_of(const Entry& entry, std::uint64_t sku, SalesRows rows) {
  return rows == SalesRows::totals ? hash_of(number_of(entry.day), sku, entry.currency)
                                   : hash_of(entry.order, number_of(entry.day), is_own_refund(entry));
}

std::uint64_t line_key(const Entry& entry, std::uint64_t sku, int days_later = 0) {
  return hash_of(sku, entry.order, number_of(entry.day) + days_later, entry.kind);
}

}  // namespace

void Overlap::claim(const Entry& entry, std::uint64_t sku, SalesRows rows) {
  fresh_.emplace(key_of(entry, sku, rows), entry.file);
  if (rows == SalesRows::order_lines && !is_own_refund(entry))
    fresh_.insert({{entry.order, entry.file}, {line_key(entry, sku), entry.file}});
}

std::optional<std::uint32_t> Overlap::holder_of(const Entry& entry, SalesRows rows) const {
  if (rows == SalesRows::totals ? entry.day == undated : entry.order == 0) return std::nullopt;
  const std::uint64_t sku = book_.products[entry.product].loose;
  const auto first_of = [&](std::initializer_list<std::uint64_t> keys) -> std::optional<std::uint32_t> {
    for (const std::uint64_t key : keys) {
      if (const auto found = claimed_.find(key); found != claimed_.end()) return found->second;
    }
    return std::nullopt;
  };
  const std::uint64_t key = key_of(entry, sku, rows);
  // Exports in two time zones may put one order on neighbouring days.
  if (rows == SalesRows::order_lines)
    return first_of({line_key(entry, sku), key, line_key(entry, sku, -1), line_key(entry, sku, 1)});
  return rows == SalesRows::payments && entry.kind != Entry::Kind::refund ? first_of({key, entry.order})
                                                                          : first_of({key});
}

/// An order with none of its namesake's SKUs was edited if the two files agree on at least half of such pairs.
/// Otherwise two channels number their orders alike.
boost::unordered_flat_set<std::uint64_t> Overlap::namesakes_from(std::size_t first) const {
  struct Pair {
    std::uint32_t file = 0;
    bool agrees = false;
  };
  boost::unordered_flat_map<std::uint64_t, Pair> pairs;
  for (const Entry& entry : book_.entries | std::views::drop(first)) {
    if (entry.kind != Entry::Kind::sale || entry.product == 0) continue;
    const std::optional<std::uint32_t> holder = holder_of(entry, SalesRows::order_lines);
    if (!holder || pairs[entry.order].agrees) continue;
    const auto has = [&](std::uint64_t sku, int later) { return claimed_.contains(line_key(entry, sku, later)); };
    const std::uint64_t sku = book_.products[entry.product].loose;
    pairs[entry.order] = {*holder, has(sku, 0) || has(sku, -1) || has(sku, 1) || has(0, 0)};
  }
  std::map<std::uint32_t, std::int64_t> agreement;
  for (const auto& [order, pair] : pairs) agreement[pair.file] += pair.agrees ? 1 : -1;
  boost::unordered_flat_set<std::uint64_t> namesakes;
  for (const auto& [order, pair] : pairs) {
    if (!pair.agrees && agreement[pair.file] < 0) namesakes.insert(order);
  }
  return namesakes;
}

Overlap::Outcome Overlap::settle(std::size_t first, SalesRows rows) {
  const std::size_t before = book_.entries.size();
  const auto namesakes = namesakes_from(rows == SalesRows::order_lines ? first : before);
  Outcome outcome{.namesakes = namesakes.size()};
  const auto own = book_.entries.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = std::remove_if(own, book_.entries.end(), [&](const Entry& entry) {
    const std::optional<std::uint32_t> holder = holder_of(entry, rows);
    if (!holder || namesakes.contains(entry.order)) return false;
    outcome.winners.insert(*holder);
    return true;
  });
  // An id that is known but stays is another shop's or channel's, and so another order.
  for (Entry& entry : std::ranges::subrange(own, end)) {
    if (rows == SalesRows::order_lines && claimed_.contains(entry.order)) entry.order = hash_of(entry.order, first);
  }
  book_.entries.erase(end, book_.entries.end());
  claimed_.insert(fresh_.begin(), fresh_.end());
  fresh_.clear();
  outcome.doubtful_days = settle_anonymous_rows(book_, first);
  outcome.repeats = before - book_.entries.size();
  return outcome;
}

}  // namespace stepgraph::shop
