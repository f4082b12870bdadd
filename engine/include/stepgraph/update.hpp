#pragma once

#include <boost/container/small_vector.hpp>
#include <stepgraph/detail/state_type.hpp>

namespace stepgraph {
namespace detail {

struct Write {
  template <class T, class V>
  Write(std::uint16_t index, bool replaces, std::in_place_type_t<T> type, V&& written)
      : value(type, std::forward<V>(written)), field(index), overwrite(replaces) {}
  Write(std::uint16_t index, bool replaces, Box written)
      : value(std::move(written)), field(index), overwrite(replaces) {}

  Box value;
  std::uint16_t field;
  bool overwrite;  ///< `value` is the field's whole new value, not an argument for its reducer.
};
using Writes = boost::container::small_vector<Write, 2>;

/// Appends. For the usual one or two writes this is much faster than move assignment.
[[gnu::always_inline]] inline void move_writes(Writes&& from, Writes& to) {
  for (Write& write : from) to.emplace_back(std::move(write));
  from.clear();
}

template <class T>
concept WholeNumber = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <class T>
struct Unwrapped : std::type_identity<T> {};
template <class T>
struct Unwrapped<std::optional<T>> : std::type_identity<T> {};
template <class T, class Fold, class W>
struct Unwrapped<Reduced<T, Fold, W>> : std::type_identity<T> {};

/// Whether a `V` may be written where a `T` is wanted: C++'s conversions, less those that hide mistakes.
template <class V, class T>
constexpr bool writable() {
  using From = typename Unwrapped<std::decay_t<V>>::type;
  using To = typename Unwrapped<T>::type;
  if constexpr (std::is_same_v<From, std::nullopt_t> || !std::is_arithmetic_v<To>) {
    return std::is_convertible_v<V, T> || (std::is_same_v<From, std::string_view> && std::is_same_v<To, std::string>);
  } else if constexpr (std::is_floating_point_v<To>) {
    return std::is_convertible_v<V, T> && (std::is_floating_point_v<From> || WholeNumber<From>);
  } else {
    return std::is_convertible_v<V, T> && (std::is_same_v<From, To> || (WholeNumber<From> && WholeNumber<To>));
  }
}

template <class T, class V>
void add_write(Writes& writes, std::uint16_t field, bool overwrite, V&& value) {
  static_assert(writable<V, T>(),
                "this value has the wrong type for the field that the update names (a list takes {items}, and a Time "
                "sg::system_time())");
  using From = std::decay_t<V>;
  using To = typename Unwrapped<T>::type;
  if constexpr (WholeNumber<From> && WholeNumber<To> && !std::is_same_v<From, To>) {
    if (!std::in_range<To>(+value)) throw Error(Errc::invalid_value, concat(+value, " does not fit its field"));
    writes.emplace_back(field, overwrite, std::in_place_type<T>, static_cast<To>(value));
  } else if constexpr (writable<V, T>()) {
    writes.emplace_back(field, overwrite, std::in_place_type<T>, std::forward<V>(value));
  }
}

}  // namespace detail

/// Writes to some fields of an `S`, applied in order. The fields that it does not name are left alone.
template <class S>
class Update {
 public:
  Update() = default;
  explicit Update(detail::Writes writes) : writes_(std::move(writes)) {}

  /// Writes `value` through the field's reducer.
  template <class Owner, class F, class V = detail::WriteOf<F>>
  Update& set(F Owner::* field, V&& value) & {
    return add<detail::WriteOf<F>>(field, false, std::forward<V>(value));
  }
  template <class Owner, class F, class V = detail::WriteOf<F>>
  [[nodiscard]] Update set(F Owner::* field, V&& value) && {
    return std::move(set(field, std::forward<V>(value)));
  }

  /// Replaces the field, passing its reducer by and discarding other tasks' writes to it in this step.
  template <class Owner, class F, class V = F>
  Update& overwrite(F Owner::* field, V&& value) & {
    return add<F>(field, true, std::forward<V>(value));
  }
  template <class Owner, class F, class V = F>
  [[nodiscard]] Update overwrite(F Owner::* field, V&& value) && {
    return std::move(overwrite(field, std::forward<V>(value)));
  }

  [[nodiscard]] bool empty() const { return writes_.empty(); }
  [[nodiscard]] detail::Writes&& release() && { return std::move(writes_); }

 private:
  template <class T, class Owner, class F, class V>
  Update& add(F Owner::* field, bool replaces, V&& value) {
    static_assert(std::is_same_v<Owner, S>, "this field belongs to another struct than the rest of the update");
    static_assert(detail::Described<Owner>, "describe the state struct with BOOST_DESCRIBE_STRUCT");
    detail::add_write<T>(writes_, detail::field_index(field), replaces, std::forward<V>(value));
    return *this;
  }

  detail::Writes writes_;
};

/// Starts an update: `update(&S::a, x).set(&S::b, y)`.
template <class S, class F, class V = detail::WriteOf<F>>
[[nodiscard]] Update<S> update(F S::* field, V&& value) {
  Update<S> writes;
  writes.set(field, std::forward<V>(value));
  return writes;
}

/// Starts an update that replaces a reducing field: LangGraph's `Overwrite`.
template <class S, class F, class V = F>
[[nodiscard]] Update<S> overwrite(F S::* field, V&& value) {
  Update<S> writes;
  writes.overwrite(field, std::forward<V>(value));
  return writes;
}

}  // namespace stepgraph
