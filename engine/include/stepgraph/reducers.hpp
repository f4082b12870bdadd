#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <stepgraph/codec.hpp>
#include <unordered_map>

// A field's type is its reducer. A plain field keeps the last value, and takes one write a step.
// A reducing field has a `Write` type and `void reduce(Write&&)`, and takes any number.

namespace stepgraph {

namespace detail {
/// Takes back a write that was applied so that a router could see it.
using Undo = std::function<void()>;
/// Marks a reducer whose writes the log stores as they are, under this name. Such a reducer has `undo_for` too.
struct ChangeKind {
  std::string_view name;
};
/// Starts the ids that the run gives, which are short enough for a string to hold without an allocation.
inline constexpr char item_id_mark = '~';
inline constexpr std::size_t item_id_size = 15;
std::string random_item_id();
}  // namespace detail

/// A list to which each write adds its items.
template <class T>
struct Append : std::vector<T> {
  using Write = std::vector<T>;
  using std::vector<T>::vector;
  Append() = default;
  Append(Write items) : std::vector<T>(std::move(items)) {}  // NOLINT(google-explicit-constructor)

  void reduce(Write&& items) {
    for (auto&& item : items) this->push_back(std::move(item));
  }
  detail::Undo undo_for(const Write& /*items*/) {
    return [this, size = static_cast<std::ptrdiff_t>(this->size())] { this->erase(this->begin() + size, this->end()); };
  }
  static constexpr detail::ChangeKind change{"append"};
};

/// A list of structs that have a string `id` and a flag `remove`. A written item replaces the one with its id, or with
/// `remove` deletes it. One whose id is new is appended, and the run gives a random id to one that has none.
template <class T>
struct Keyed : std::vector<T> {
  using Write = std::vector<T>;
  using std::vector<T>::vector;
  Keyed() = default;
  Keyed(Write items) : std::vector<T>(std::move(items)) {}  // NOLINT(google-explicit-constructor)

  void reduce(Write&& items) {
    if (items.size() > few) return reduce_many(std::move(items));
    for (T& item : items) {
      const auto known = find(item.id);
      if (known == this->end()) {
        if (!item.remove) this->push_back(std::move(item));
      } else if (item.remove) {
        this->erase(known);
      } else {
        *known = std::move(item);
      }
    }
  }

  // For the engine.
  static void name_items(Write& items) {
    for (T& item : items) {
      if (item.id.empty() && item.remove) throw Error(Errc::invalid_value, "an item to remove needs its id");
      if (item.id.empty()) item.id = detail::random_item_id();
    }
  }
  detail::Undo undo_for(const Write& items) {
    if (items.size() > few || std::ranges::any_of(items, [&](const T& item) { return find(item.id) != this->end(); }))
      return [this, before = *this]() mutable { *this = std::move(before); };
    return [this, size = std::ssize(*this)] { this->erase(this->begin() + size, this->end()); };
  }
  static constexpr detail::ChangeKind change{"upsert"};

 private:
  /// Up to this many items, a search for each is quicker than an index.
  static constexpr std::size_t few = 32;

  auto find(const std::string& id) {
    if (id.empty()) return this->end();
    return std::ranges::find_if(*this, [&](const T& item) {
      return item.id.size() == id.size() && item.id.back() == id.back() && item.id == id;
    });
  }

  void reduce_many(Write&& items) {
    std::unordered_map<std::string, std::size_t> places;
    for (std::size_t place = 0; const T& item : *this) places.emplace(item.id, place++);
    for (T& item : items) {
      const auto [known, is_new] = places.emplace(item.id, this->size());
      const bool is_appended = is_new || item.id.empty();
      const T& placed = is_appended ? this->emplace_back(std::move(item)) : (*this)[known->second] = std::move(item);
      if (placed.remove) places.erase(known);
    }
    std::erase_if(*this, [](const T& item) { return item.remove; });
  }
};

/// A map in which each write puts its keys. A key written as `std::nullopt` is erased.
template <class Key, class Value>
struct Merge : std::map<Key, Value> {
  using Write = std::map<Key, std::optional<Value>>;
  using std::map<Key, Value>::map;
  Merge() = default;
  Merge(std::map<Key, Value> items) : std::map<Key, Value>(std::move(items)) {}  // NOLINT(google-explicit-constructor)

  void reduce(Write&& entries) {
    for (auto& [key, value] : entries) {
      if (value) {
        this->insert_or_assign(key, std::move(*value));
      } else {
        this->erase(key);
      }
    }
  }
  detail::Undo undo_for(const Write& entries) {
    Write before;
    for (const auto& entry : entries) {
      auto& old = before[entry.first];
      if (const auto found = this->find(entry.first); found != this->end()) old = found->second;
    }
    return [this, before = std::move(before)]() mutable { reduce(std::move(before)); };
  }
  static constexpr detail::ChangeKind change{"merge"};
};

/// A value with a reducer of your own: `Fold{}(T& value, W write)` changes `value`.
template <class T, class Fold, class W = T>
struct Reduced {
  using Write = W;
  T value{};

  Reduced() = default;
  Reduced(T initial) : value(std::move(initial)) {}  // NOLINT(google-explicit-constructor)
  operator const T&() const { return value; }        // NOLINT(google-explicit-constructor)
  const T* operator->() const { return &value; }
  void reduce(Write&& write) { Fold{}(value, std::move(write)); }
  bool operator==(const Reduced&) const = default;
  template <std::convertible_to<T> Plain>
    requires(!std::same_as<Plain, Reduced>)
  bool operator==(const Plain& plain) const {
    return value == plain;
  }
};

template <class T, class Fold, class W>
struct Codec<Reduced<T, Fold, W>> : Codec<T> {
  static void read(const Json& json, Reduced<T, Fold, W>& field, const JsonPath& at) {
    Codec<T>::read(json, field.value, at);
  }
};

namespace detail {
struct Add {
  template <class T>
  void operator()(T& total, T amount) const {
    if constexpr (std::is_integral_v<T>) {
      T sum{};
      if (__builtin_add_overflow(total, amount, &sum)) throw Error(Errc::invalid_value, "a Sum field overflowed");
      total = sum;
    } else {
      total += amount;
    }
  }
};
}  // namespace detail

/// A number to which each write adds.
template <class T>
using Sum = Reduced<T, detail::Add>;

}  // namespace stepgraph
