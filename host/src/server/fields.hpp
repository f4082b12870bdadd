#pragma once

#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/thread.hpp>

// The members of a request's body, and ids as the API spells them. Every fault is `Errc::invalid_input`.

namespace stepgraph::host {

[[noreturn]] inline void invalid(const std::string& message) { throw Error(Errc::invalid_input, message); }

/// `fallback` if the member is absent or null.
template <class T>
[[nodiscard]] T field(const Json& body, std::string_view key, T fallback = {}) {
  const Json& value = member(body, key);
  if (value.is_null()) return fallback;
  const JsonPath root;
  Codec<T>::read(value, fallback, {root, key});
  return fallback;
}

/// Empty if the member is absent or null.
[[nodiscard]] JsonObject object_field(const Json& body, std::string_view key);
/// Whether `value` has each member of `part`, at any depth.
[[nodiscard]] bool includes(const Json& value, const JsonObject& part);
/// `base` with the members of `over`.
[[nodiscard]] JsonObject merged(JsonObject base, const JsonObject& over);
/// What lies between any of the separators. None is empty.
[[nodiscard]] std::vector<std::string> words_in(std::string_view text, std::string_view separators);

/// The part of a list that a search asks for.
struct Window {
  explicit Window(const Json& body, std::uint32_t default_limit = 10);
  /// Whether the next match belongs to it.
  bool admits() {
    ++seen_;
    return seen_ > offset && seen_ <= offset + limit;
  }
  [[nodiscard]] bool is_full() const { return seen_ >= offset + limit; }

  std::size_t limit;
  std::size_t offset;

 private:
  std::size_t seen_ = 0;
};

[[nodiscard]] bool sorts_ascending(const Json& search);
/// Orders the objects by `sort_by` and `sort_order`, and returns the window of them.
[[nodiscard]] JsonArray page_of(JsonArray found, const Json& search);

[[nodiscard]] std::string new_uuid();
/// The same for the same name, in every process.
[[nodiscard]] std::string uuid_of(const std::string& name);
[[nodiscard]] bool is_uuid(std::string_view text);
[[nodiscard]] std::string checkpoint_uuid(CheckpointId checkpoint);
/// From an id, a checkpoint or `{configurable: {checkpoint_id}}`. 0 if it names none.
[[nodiscard]] CheckpointId read_checkpoint_id(const Json& given);
/// With microseconds always, so that times sort as text.
[[nodiscard]] std::string api_time(Time time);

}  // namespace stepgraph::host
