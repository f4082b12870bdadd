#pragma once

#include <cstring>
#include <new>
#include <stepgraph/codec.hpp>
#include <typeinfo>

namespace stepgraph::detail {

class Box;

/// What the engine can do with a value whose type it does not know.
struct ValueType {
  const std::type_info* id;
  bool in_place;
  void (*relocate)(void* from, void* to) noexcept;  ///< Null for a value on the heap.
  void (*destroy)(void* value) noexcept;            ///< Null if there is nothing to do.
  Box (*create)();
  Box (*copy)(const void* value);
  void (*move_assign)(void* from, void* to);
  void (*write)(JsonWriter& out, const void* value, const JsonPath& at);
  void (*read)(const Json& json, void* value, const JsonPath& at);
  const JsonObject& (*schema)();

  bool operator==(const ValueType& other) const { return this == &other || *id == *other.id; }
};

template <class T>
const ValueType& value_type();

/// Owns one value of any storable type. Small values are held without an allocation.
class Box {
 public:
  static constexpr std::size_t capacity = 32;
  template <class T>
  static constexpr bool fits =
      sizeof(T) <= capacity && alignof(T) <= alignof(void*) && std::is_nothrow_move_constructible_v<T>;

  Box() = default;
  template <class T, class... Args>
  explicit Box(std::in_place_type_t<T> /*type*/, Args&&... args) : type_(&value_type<T>()) {
    if constexpr (fits<T>) {
      new (storage_.bytes) T(std::forward<Args>(args)...);
    } else {
      storage_.heap = new T(std::forward<Args>(args)...);
    }
  }
  Box(const Box& other) : Box(other ? other.type_->copy(other.get()) : Box{}) {}
  Box(Box&& other) noexcept { take(other); }
  Box& operator=(const Box& other) { return *this = Box(other); }
  Box& operator=(Box&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }
  ~Box() { reset(); }

  explicit operator bool() const { return type_ != nullptr; }
  [[nodiscard]] const ValueType& type() const { return *type_; }
  [[nodiscard]] void* get() { return type_->in_place ? storage_.bytes : storage_.heap; }
  [[nodiscard]] const void* get() const { return type_->in_place ? storage_.bytes : storage_.heap; }

 private:
  void take(Box& other) noexcept {
    type_ = std::exchange(other.type_, nullptr);
    if (type_ == nullptr) return;
    if (type_->relocate != nullptr) {
      type_->relocate(other.storage_.bytes, storage_.bytes);
    } else {
      storage_.heap = other.storage_.heap;
    }
  }
  void reset() noexcept {
    if (type_ != nullptr && type_->destroy != nullptr) type_->destroy(get());
    type_ = nullptr;
  }

  const ValueType* type_ = nullptr;
  union {
    void* heap;
    unsigned char bytes[capacity];  // NOLINT(*-avoid-c-arrays)
  } storage_{nullptr};
};

template <class T>
const ValueType& value_type() {
  constexpr bool in_place = Box::fits<T>;
  constexpr bool trivial = in_place && std::is_trivially_copyable_v<T>;
  constexpr auto relocate = [](void* from, void* to) noexcept {
    new (to) T(std::move(*static_cast<T*>(from)));
    static_cast<T*>(from)->~T();
  };
  constexpr auto destroy = [](void* value) noexcept {
    if constexpr (Box::fits<T>) {
      static_cast<T*>(value)->~T();
    } else {
      delete static_cast<T*>(value);
    }
  };
  static constexpr ValueType type{
      .id = &typeid(T),
      .in_place = in_place,
      .relocate = in_place ? +relocate : nullptr,
      .destroy = trivial ? nullptr : +destroy,
      .create = [] { return Box(std::in_place_type<T>); },
      .copy = [](const void* value) { return Box(std::in_place_type<T>, *static_cast<const T*>(value)); },
      .move_assign = [](void* from, void* to) { *static_cast<T*>(to) = std::move(*static_cast<T*>(from)); },
      .write = [](JsonWriter& out, const void* value,
                  const JsonPath& at) { Codec<T>::write(out, *static_cast<const T*>(value), at); },
      .read = [](const Json& json, void* value,
                 const JsonPath& at) { Codec<T>::read(json, *static_cast<T*>(value), at); },
      .schema = []() -> const JsonObject& {
        static const JsonObject schema = json_schema<T>();
        return schema;
      },
  };
  return type;
}

[[nodiscard]] std::string encode(const ValueType& type, const void* value);
[[nodiscard]] Box decode(const ValueType& type, const Json& json, const JsonPath& at = {});

}  // namespace stepgraph::detail
