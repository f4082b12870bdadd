#pragma once

#include <algorithm>
#include <array>
#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>
#include <charconv>
#include <cmath>
#include <concepts>
#include <filesystem>
#include <optional>
#include <span>
#include <stepgraph/error.hpp>
#include <stepgraph/json.hpp>
#include <stepgraph/time.hpp>
#include <utility>
#include <vector>

namespace stepgraph {

/// The structs whose schemas are being built, so that a recursive type ends.
using SchemaStack = std::vector<const std::type_info*>;

/// How a type is stored. Specialise it, with these three functions, for a type of your own:
///
///     static void write(JsonWriter&, const T&, const JsonPath&);
///     static void read(const Json&, T&, const JsonPath&);
///     static JsonObject schema(SchemaStack&);
template <class T>
struct Codec {
  static_assert(sizeof(T) == 0,
                "stepgraph cannot store this type: describe it with BOOST_DESCRIBE_STRUCT or specialise Codec");
};

template <class T>
[[nodiscard]] std::string to_json_text(const T& value) {
  JsonWriter out;
  Codec<T>::write(out, value, {});
  return out.take();
}

template <class T>
[[nodiscard]] Json to_json(const T& value) {
  return parse_json(to_json_text(value));
}

/// Missing members keep their defaults. An unknown member or a wrong type throws `Errc::invalid_value`, naming it.
template <class T>
[[nodiscard]] T from_json(const Json& json) {
  T value{};
  Codec<T>::read(json, value, {});
  return value;
}

template <class T>
[[nodiscard]] JsonObject json_schema() {
  SchemaStack stack;
  return Codec<T>::schema(stack);
}

template <class E>
[[nodiscard]] std::string_view name_of(E value) {
  return boost::describe::enum_to_string(value, "");
}

namespace detail {

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_any_access>;
template <class T>
concept Described = boost::describe::has_describe_members<T>::value;
template <class T>
concept Mapping = requires(T map) { map[typename T::key_type{}] = typename T::mapped_type{}; };
template <class T>
concept Sequence = !Mapping<T> && !Described<T> && !std::convertible_to<T, std::string_view> &&
                   requires(T list) { list.insert(list.end(), typename T::value_type{}); };

struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};
template <class T, std::size_t... I>
constexpr bool takes_initialisers(std::index_sequence<I...> /*count*/) {
  return requires { T{(void(I), AnyMember{})...}; };
}
template <class T>
constexpr bool fully_described =
    !std::is_aggregate_v<T> ||
    !takes_initialisers<T>(std::make_index_sequence<boost::mp11::mp_size<Members<T>>::value + 1>{});

struct TimeUnit {
  std::string_view symbol;
  long double nanoseconds;
};
inline constexpr std::array<TimeUnit, 8> time_units{
    {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {"w", 604800e9}}};
/// How many of `unit` a text such as "90s" is.
Json read_duration(const Json& json, const TimeUnit& unit, bool whole, const JsonPath& at);

JsonObject schema_of_type(std::string_view type, std::string_view format = {});
std::string_view read_string(const Json& json, const JsonPath& at);
const JsonArray& read_array(const Json& json, const JsonPath& at);
const JsonObject& read_object(const Json& json, const JsonPath& at);
std::int64_t read_integer(const Json& json, std::int64_t min, std::int64_t max, const JsonPath& at);
std::uint64_t read_unsigned(const Json& json, std::uint64_t max, const JsonPath& at);
double read_real(const Json& json, double max, const JsonPath& at);
void write_instant(JsonWriter& out, Instant instant, bool date_only, const JsonPath& at);
Instant read_instant(const Json& json, bool date_only, const JsonPath& at);
/// The index of `name` in `names`. Fails at `at`, listing the names, if it is not there.
std::size_t choose(std::string_view name, std::span<const std::string_view> names, std::string_view what,
                   const JsonPath& at);

template <template <class...> class List, class... D>
constexpr std::array<std::string_view, sizeof...(D)> names_in(List<D...> /*descriptors*/) {
  return {D::name...};
}

}  // namespace detail

template <>
struct Codec<bool> {
  static void write(JsonWriter& out, bool value, const JsonPath& /*at*/) { out.boolean(value); }
  static void read(const Json& json, bool& value, const JsonPath& at) {
    if (!json.is_bool()) at.expected("true or false", json);
    value = json.get_bool();
  }
  static JsonObject schema(SchemaStack& /*stack*/) { return detail::schema_of_type("boolean"); }
};

template <std::integral T>
struct Codec<T> {
  static void write(JsonWriter& out, T value, const JsonPath& /*at*/) {
    if constexpr (std::is_signed_v<T>) {
      out.integer(value);
    } else {
      out.unsigned_integer(value);
    }
  }
  static void read(const Json& json, T& value, const JsonPath& at) {
    using Range = std::numeric_limits<T>;
    if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(detail::read_integer(json, Range::min(), Range::max(), at));
    } else {
      value = static_cast<T>(detail::read_unsigned(json, Range::max(), at));
    }
  }
  static JsonObject schema(SchemaStack& /*stack*/) {
    return {
        {"type", "integer"}, {"minimum", +std::numeric_limits<T>::min()}, {"maximum", +std::numeric_limits<T>::max()}};
  }
};

template <std::floating_point T>
  requires(sizeof(T) <= sizeof(double))
struct Codec<T> {
  static void write(JsonWriter& out, T value, const JsonPath& at) { out.real(value, at); }
  static void read(const Json& json, T& value, const JsonPath& at) {
    value = static_cast<T>(detail::read_real(json, std::numeric_limits<T>::max(), at));
  }
  static JsonObject schema(SchemaStack& /*stack*/) { return detail::schema_of_type("number"); }
};

template <>
struct Codec<std::string> {
  static void write(JsonWriter& out, const std::string& value, const JsonPath& at) { out.string(value, at); }
  static void read(const Json& json, std::string& value, const JsonPath& at) { value = detail::read_string(json, at); }
  static JsonObject schema(SchemaStack& /*stack*/) { return detail::schema_of_type("string"); }
};

template <>
struct Codec<std::filesystem::path> {
  static void write(JsonWriter& out, const std::filesystem::path& value, const JsonPath& at) {
    out.string(value.native(), at);
  }
  static void read(const Json& json, std::filesystem::path& value, const JsonPath& at) {
    value = detail::read_string(json, at);
  }
  static JsonObject schema(SchemaStack& /*stack*/) { return detail::schema_of_type("string", "path"); }
};

template <>
struct Codec<Json> {
  static void write(JsonWriter& out, const Json& value, const JsonPath& at) { out.value(value, at); }
  static void read(const Json& json, Json& value, const JsonPath& /*at*/) { value = json; }
  static JsonObject schema(SchemaStack& /*stack*/) { return {}; }
};

/// An enum is stored by name, so reordering it is safe.
template <class E>
  requires std::is_enum_v<E>
struct Codec<E> {
  static_assert(boost::describe::has_describe_enumerators<E>::value,
                "an enum is stored by name: describe it with BOOST_DESCRIBE_ENUM");
  using Enumerators = boost::describe::describe_enumerators<E>;
  static constexpr auto names = detail::names_in(Enumerators{});

  static void write(JsonWriter& out, E value, const JsonPath& at) {
    if (name_of(value).empty()) at.fail("holds a value that its enum does not name");
    out.string(name_of(value));
  }
  static void read(const Json& json, E& value, const JsonPath& at) {
    const std::size_t index = detail::choose(detail::read_string(json, at), names, "value", at);
    std::size_t position = 0;
    boost::mp11::mp_for_each<Enumerators>([&](auto enumerator) {
      if (position++ == index) value = enumerator.value;
    });
  }
  static JsonObject schema(SchemaStack& /*stack*/) {
    return {{"type", "string"}, {"enum", JsonArray(names.begin(), names.end())}};
  }
};

/// A duration is stored with its unit, as "48h", so that a field may change to another unit that holds its value.
template <class Rep, class Period>
struct Codec<std::chrono::duration<Rep, Period>> {
  using T = std::chrono::duration<Rep, Period>;
  static constexpr const detail::TimeUnit* unit =
      std::ranges::find(detail::time_units, 1e9L * Period::num / Period::den, &detail::TimeUnit::nanoseconds);
  static_assert(unit != detail::time_units.end(),
                "a stored duration counts ns, us, ms, s, minutes, hours, days or weeks");

  static void write(JsonWriter& out, T value, const JsonPath& at) {
    JsonWriter count;
    Codec<Rep>::write(count, value.count(), at);
    out.string(count.take().append(unit->symbol));
  }
  static void read(const Json& json, T& value, const JsonPath& at) {
    Rep count{};
    Codec<Rep>::read(detail::read_duration(json, *unit, std::is_integral_v<Rep>, at), count, at);
    value = T{count};
  }
  static JsonObject schema(SchemaStack& /*stack*/) {
    return {{"type", "string"}, {"description", "A duration such as 250ms, 90s, 30m, 12h or 7d"}};
  }
};

template <class Unit>
struct Codec<std::chrono::sys_time<Unit>> {
  using T = std::chrono::sys_time<Unit>;
  static constexpr bool date_only = std::is_same_v<Unit, std::chrono::days>;

  static void write(JsonWriter& out, T value, const JsonPath& at) {
    using namespace std::chrono;
    const auto whole = floor<seconds>(value);
    const auto rest = duration_cast<nanoseconds>(value.time_since_epoch() % seconds{1});
    detail::write_instant(out, {whole, rest < 0s ? rest + 1s : rest}, date_only, at);
  }
  static void read(const Json& json, T& value, const JsonPath& at) {
    using namespace std::chrono;
    const auto [whole, fraction] = detail::read_instant(json, date_only, at);
    // Wide arithmetic, because the ends of a nanosecond clock's range overflow in between.
    const __int128_t nanos = __int128_t{whole.time_since_epoch().count()} * std::nano::den + fraction.count();
    const __int128_t ticks = nanos * Unit::period::den / (__int128_t{Unit::period::num} * std::nano::den);
    if (ticks < Unit::min().count() || ticks > Unit::max().count()) at.fail("is outside the range of its clock");
    value = T{Unit{static_cast<typename Unit::rep>(ticks)}};
  }
  static JsonObject schema(SchemaStack& /*stack*/) {
    return detail::schema_of_type("string", date_only ? "date" : "date-time");
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void write(JsonWriter& out, const std::optional<T>& value, const JsonPath& at) {
    if (!value) return void(out.raw("null"));
    if constexpr (std::is_same_v<T, Json> || requires { value->has_value(); }) {
      if (to_json_text(*value) == "null") at.fail("holds a null, which would read back as no value");
    }
    Codec<T>::write(out, *value, at);
  }
  static void read(const Json& json, std::optional<T>& value, const JsonPath& at) {
    if (json.is_null()) return value.reset();
    Codec<T>::read(json, value.emplace(), at);
  }
  static JsonObject schema(SchemaStack& stack) {
    return {{"anyOf", JsonArray{Codec<T>::schema(stack), detail::schema_of_type("null")}}};
  }
};

template <detail::Sequence List>
struct Codec<List> {
  using Item = typename List::value_type;

  static void write(JsonWriter& out, const List& list, const JsonPath& at) {
    out.open('[');
    for (std::size_t index = 0; const auto& item : list) Codec<Item>::write(out, item, {at, index++});
    out.close(']');
  }
  static void read(const Json& json, List& list, const JsonPath& at) {
    const JsonArray& items = detail::read_array(json, at);
    list.clear();
    if constexpr (requires { list.reserve(0); }) list.reserve(items.size());
    for (std::size_t index = 0; index < items.size(); ++index) {
      Item item{};
      Codec<Item>::read(items[index], item, {at, index});
      list.insert(list.end(), std::move(item));
    }
  }
  static JsonObject schema(SchemaStack& stack) { return {{"type", "array"}, {"items", Codec<Item>::schema(stack)}}; }
};

/// A map is a JSON object. Its keys may be strings, integers, enums or dates.
template <detail::Mapping Map>
struct Codec<Map> {
  using Key = typename Map::key_type;
  using Item = typename Map::mapped_type;

  static void write(JsonWriter& out, const Map& map, const JsonPath& at) {
    out.open('{');
    for (const auto& [key, item] : map) {
      const auto& name = spell(key);
      Codec<Item>::write(out.key(name, at), item, {at, name});
    }
    out.close('}');
  }
  static void read(const Json& json, Map& map, const JsonPath& at) {
    map.clear();
    for (const auto& entry : detail::read_object(json, at)) {
      const JsonPath here{at, entry.key()};
      Key key{};
      Codec<Key>::read(numeric_key ? parse_json(entry.key()) : Json(entry.key()), key, here);
      Codec<Item>::read(entry.value(), map[std::move(key)], here);
    }
  }
  static JsonObject schema(SchemaStack& stack) {
    return {{"type", "object"}, {"additionalProperties", Codec<Item>::schema(stack)}};
  }

 private:
  static constexpr bool numeric_key = std::is_integral_v<Key>;

  static decltype(auto) spell(const Key& key) {
    if constexpr (std::is_same_v<Key, std::string>) {
      return (key);
    } else if constexpr (numeric_key) {
      return to_json_text(key);
    } else {
      return from_json<std::string>(to_json(key));
    }
  }
};

template <detail::Described T>
struct Codec<T> {
  using Members = detail::Members<T>;
  static_assert(boost::mp11::mp_empty<boost::describe::describe_bases<T, boost::describe::mod_any_access>>::value,
                "a stored struct cannot have base classes: make the base a member");
  static_assert(detail::fully_described<T>,
                "a member of this struct is missing from its BOOST_DESCRIBE_STRUCT, so it would never be stored");

  static void write(JsonWriter& out, const T& value, const JsonPath& at) {
    out.open('{');
    boost::mp11::mp_for_each<Members>([&](auto member) {
      Codec<Member<decltype(member)>>::write(out.key(member.name), value.*member.pointer, {at, member.name});
    });
    out.close('}');
  }
  static void read(const Json& json, T& value, const JsonPath& at) {
    static constexpr auto names = detail::names_in(Members{});
    for (const auto& entry : detail::read_object(json, at)) {
      const std::size_t index = detail::choose(entry.key(), names, "field", at);
      std::size_t position = 0;
      boost::mp11::mp_for_each<Members>([&](auto member) {
        if (position++ != index) return;
        Codec<Member<decltype(member)>>::read(entry.value(), value.*member.pointer, {at, member.name});
      });
    }
  }
  static JsonObject schema(SchemaStack& stack) {
    if (std::find(stack.begin(), stack.end(), &typeid(T)) != stack.end()) return detail::schema_of_type("object");
    stack.push_back(&typeid(T));
    JsonObject properties(boost::mp11::mp_size<Members>::value);
    boost::mp11::mp_for_each<Members>(
        [&](auto member) { properties[member.name] = Codec<Member<decltype(member)>>::schema(stack); });
    stack.pop_back();
    return {{"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
  }

 private:
  template <class Descriptor>
  using Member = std::remove_cvref_t<decltype(std::declval<T&>().*Descriptor::pointer)>;
};

}  // namespace stepgraph
