#pragma once

#include <stepgraph/detail/box.hpp>
#include <stepgraph/reducers.hpp>

namespace stepgraph::detail {

template <class F>
concept Reducing = requires(F field, typename F::Write write) { field.reduce(std::move(write)); };

template <class F>
struct WriteFor : std::type_identity<F> {};
template <Reducing F>
struct WriteFor<F> : std::type_identity<typename F::Write> {};
/// What an update gives to a field of type `F`.
template <class F>
using WriteOf = typename WriteFor<F>::type;

/// One field of a state, as the engine sees it.
struct FieldType {
  std::string_view name;
  const ValueType* value;
  const ValueType* write;
  bool reducing;
  /// The kind of log entry that a write to this field is, or empty if the log takes the field's whole new value.
  std::string_view change;
  void* (*locate)(void* state);
  /// Moves `write` into the field through its reducer.
  void (*apply)(void* state, void* write);
  /// Returns what takes back a later `apply` of `write`. Null if that needs a copy of the field.
  Undo (*undo_for)(void* state, const void* write);
  /// Gives ids to the items of a write, or of a whole value, that lack them. Null but for a `Keyed`.
  void (*name_items)(void* write, bool is_whole);
};

struct StateType {
  const ValueType* value;
  std::span<const FieldType> fields;

  /// Throws `Errc::invalid_value`, listing the fields, if none has this name.
  [[nodiscard]] std::uint16_t index_of(std::string_view name) const;
};

template <class S, class Member>
FieldType field_type() {
  using F = std::remove_cvref_t<decltype(std::declval<S&>().*Member::pointer)>;
  using W = WriteOf<F>;
  FieldType field{
      .name = Member::name,
      .value = &value_type<F>(),
      .write = &value_type<W>(),
      .reducing = Reducing<F>,
      .change = {},
      .locate = [](void* state) -> void* { return &(static_cast<S*>(state)->*Member::pointer); },
      .apply =
          [](void* state, void* write) {
            F& target = static_cast<S*>(state)->*Member::pointer;
            if constexpr (Reducing<F>) {
              target.reduce(std::move(*static_cast<W*>(write)));
            } else {
              target = std::move(*static_cast<W*>(write));
            }
          },
      .undo_for = nullptr,
      .name_items = nullptr,
  };
  if constexpr (Reducing<F> && requires { ChangeKind(F::change); }) {
    field.change = F::change.name;
    field.undo_for = [](void* state, const void* write) {
      return (static_cast<S*>(state)->*Member::pointer).undo_for(*static_cast<const W*>(write));
    };
  }
  if constexpr (requires(W items) { F::name_items(items); }) {
    field.name_items = [](void* write, bool is_whole) {
      if (!is_whole) return F::name_items(*static_cast<W*>(write));
      // A whole value goes through the reducer too, so that it holds no removal and no id twice.
      F& whole = *static_cast<F*>(write);
      F::name_items(whole);
      whole.reduce(std::exchange(static_cast<W&>(whole), {}));
    };
  }
  return field;
}

template <class S>
const StateType& state_type() {
  static_assert(Described<S>, "a graph's state must be a struct described with BOOST_DESCRIBE_STRUCT");
  static const auto fields = []<template <class...> class List, class... Member>(List<Member...>) {
    return std::array<FieldType, sizeof...(Member)>{field_type<S, Member>()...};
  }(Members<S>{});
  static const StateType type{&value_type<S>(), fields};
  return type;
}

/// The position of `member` in its struct's description. Folds to a constant where `member` is one.
template <class S, class F>
constexpr std::uint16_t field_index(F S::* member) {
  return []<template <class...> class List, class... Member>(List<Member...>, F S::* wanted) {
    std::uint16_t index = 0;
    const auto is_wanted = [&](auto pointer) {
      if constexpr (std::is_same_v<decltype(pointer), F S::*>) {
        if (pointer == wanted) return true;
      }
      return ++index, false;
    };
    if (!(is_wanted(Member::pointer) || ...)) throw Error(Errc::invalid_value, "this member is not described");
    return index;
  }(Members<S>{}, member);
}

}  // namespace stepgraph::detail
