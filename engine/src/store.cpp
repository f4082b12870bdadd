#include <algorithm>
#include <compare>
#include <stepgraph/store.hpp>

namespace stepgraph {
namespace {

// An address is each label and then `label_end`, followed by `key_start` and the key. Both sort before any text, and
// `key_start` first, so a namespace's own items come before those of the namespaces inside it.
constexpr char key_start = '\x01';
constexpr char label_end = '\x02';
constexpr char after_all_text = '\xff';

void check_text(const std::string& text, std::string_view what) {
  const bool printable = std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; });
  if (text.empty() || !printable || valid_utf8(text) != text) {
    throw Error(Errc::invalid_input, concat("a store's ", what, " must be printable UTF-8 and not empty"));
  }
}

std::string spell(const Namespace& space) {
  std::string address;
  for (const std::string& label : space) {
    check_text(label, "namespace label");
    (address += label) += label_end;
  }
  return address;
}

std::string address_of(const Namespace& space, const std::string& key) {
  if (space.empty()) throw Error(Errc::invalid_input, "a store's namespace needs at least one label");
  check_text(key, "key");
  return concat(spell(space), key_start, key);
}

Namespace namespace_of(std::string_view address) {
  Namespace space;
  for (std::size_t end = 0; (end = address.find(label_end)) != std::string_view::npos; address.remove_prefix(end + 1)) {
    space.emplace_back(address.substr(0, end));
  }
  return space;
}

std::partial_ordering compare(const Json& a, const Json& b) {
  const auto exact = [](const Json& number) -> long double {
    if (number.is_double()) return number.get_double();
    return number.is_int64() ? static_cast<long double>(number.get_int64())
                             : static_cast<long double>(number.get_uint64());
  };
  if (a.is_number() && b.is_number()) return exact(a) <=> exact(b);
  if (a.is_string() && b.is_string()) return std::string_view(a.get_string()) <=> std::string_view(b.get_string());
  return a == b ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

bool passes(std::string_view test, std::partial_ordering order) {
  if (test == "$eq") return std::is_eq(order);
  if (test == "$ne") return std::is_neq(order);
  if (test == "$gt") return std::is_gt(order);
  if (test == "$gte") return std::is_gteq(order);
  if (test == "$lt") return std::is_lt(order);
  if (test == "$lte") return std::is_lteq(order);
  throw Error(Errc::invalid_input,
              concat("a filter has the unknown operator ", quote(test), "; use $eq, $ne, $gt, $gte, $lt or $lte"));
}

/// Looks at the whole filter even after a mismatch, so that a wrong operator is always reported.
bool matches(const Json& value, const JsonObject& filter) {
  const Json absent;
  bool all = true;
  for (const auto& [key, wanted] : filter) {
    if (key.starts_with('$')) {
      all &= passes(key, compare(value, wanted));
      continue;
    }
    const Json* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
    const Json& member = found != nullptr ? *found : absent;
    all &= wanted.is_object() ? matches(member, wanted.get_object()) : std::is_eq(compare(member, wanted));
  }
  return all;
}

}  // namespace

void Store::scan_live(const std::string& first, const std::string& last, const std::function<bool(const Row&)>& visit) {
  const Time now = clock_();
  scan(first, last, [&](const Row& row) { return (row.expires_at && *row.expires_at <= now) || visit(row); });
}

StoreItem Store::Row::item() const {
  return {namespace_of(address),
          address.substr(address.find(key_start) + 1),
          parse_json(value),
          created_at,
          updated_at,
          expires_at};
}

std::optional<StoreItem> Store::get(const Namespace& space, const std::string& key) {
  const std::string address = address_of(space, key);
  std::optional<StoreItem> found;
  scan_live(address, address, [&](const Row& row) { return found = row.item(), false; });
  return found;
}

void Store::put(const Namespace& space, const std::string& key, const Json& value,
                std::optional<Duration> time_to_live) {
  const Time now = clock_();
  Row row{address_of(space, key), dump_json(value), now, now, {}};
  constexpr std::size_t max_address = 2048;  // What an index of PostgreSQL's holds.
  if (row.address.size() > max_address)
    throw Error(Errc::limit_exceeded, concat("a namespace and key may take ", max_address, " bytes together"));
  if (time_to_live) row.expires_at = now + std::min<Duration>(*time_to_live, std::chrono::years(1000));
  write(row);
}

void Store::erase(const Namespace& space, const std::string& key) { remove(address_of(space, key)); }

std::vector<StoreItem> Store::search(const Namespace& prefix, const StoreQuery& search) {
  (void)matches({}, search.filter);
  const std::string first = spell(prefix);
  std::vector<StoreItem> found;
  std::size_t skipped = 0;
  scan_live(first, first + after_all_text, [&](const Row& row) {
    if (found.size() == search.limit) return false;
    StoreItem item = row.item();
    if (matches(item.value, search.filter) && skipped++ >= search.offset) found.push_back(std::move(item));
    return true;
  });
  return found;
}

std::vector<Namespace> Store::namespaces(const Namespace& prefix, std::size_t max_depth) {
  const std::string first = spell(prefix);
  std::vector<Namespace> found;
  scan_live(first, first + after_all_text, [&](const Row& row) {
    Namespace space = namespace_of(row.address);
    space.resize(std::min(space.size(), max_depth));
    if (found.empty() || found.back() != space) found.push_back(std::move(space));
    return true;
  });
  return found;
}

}  // namespace stepgraph
