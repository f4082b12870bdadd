#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <string_view>

namespace stepgraph {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

/// The deepest that a stored value may nest.
inline constexpr int max_nesting = 128;

/// Where a value lies in a document, for error messages. Each level lives on the stack of its reader or writer.
class JsonPath {
 public:
  JsonPath() = default;
  JsonPath(const JsonPath& parent, std::string_view key) : parent_(&parent), key_(key), depth_(parent.depth_ + 1) {
    if (depth_ > max_nesting) too_deep();
  }
  JsonPath(const JsonPath& parent, std::size_t index) : JsonPath(parent, std::string_view{}) { index_ = index; }

  /// The root of a stored record, which wraps values in a few levels that do not count towards their limit.
  static JsonPath envelope() {
    JsonPath root;
    root.depth_ = -envelope_levels;
    return root;
  }
  static constexpr int envelope_levels = 8;

  /// Throws `Errc::invalid_value`, naming this place as a JSON pointer.
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void expected(std::string_view wanted, const Json& found) const;

 private:
  [[noreturn]] void too_deep() const;
  [[nodiscard]] std::string pointer() const;

  const JsonPath* parent_ = nullptr;
  std::string_view key_;
  std::size_t index_ = std::string_view::npos;
  int depth_ = 0;
};

/// Writes compact JSON that reads back bit for bit. Refuses what JSON cannot hold: NaN, infinity, invalid UTF-8.
class JsonWriter {
 public:
  JsonWriter& open(char bracket) { return raw({&bracket, 1}), needs_comma_ = false, *this; }
  JsonWriter& close(char bracket) { return text_ += bracket, needs_comma_ = true, *this; }
  JsonWriter& key(std::string_view name, const JsonPath& at = {});
  JsonWriter& string(std::string_view text, const JsonPath& at = {});
  JsonWriter& integer(std::int64_t number);
  JsonWriter& unsigned_integer(std::uint64_t number);
  JsonWriter& real(double number, const JsonPath& at = {});
  JsonWriter& boolean(bool truth) { return raw(truth ? "true" : "false"); }
  JsonWriter& value(const Json& json, const JsonPath& at = {});
  /// Adds a value that is JSON text already.
  JsonWriter& raw(std::string_view json) {
    if (needs_comma_) text_ += ',';
    text_ += json;
    needs_comma_ = true;
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return text_.size(); }
  [[nodiscard]] std::string take() { return needs_comma_ = false, std::exchange(text_, {}); }

 private:
  std::string text_;
  bool needs_comma_ = false;
};

/// Parses with exact numbers, which `boost::json::parse` does not. Throws `Errc::invalid_value`.
[[nodiscard]] Json parse_json(std::string_view text);
[[nodiscard]] std::string dump_json(const Json& json);

/// `text` with any bytes that are not UTF-8 left out, for messages that must be stored whatever they hold.
[[nodiscard]] std::string valid_utf8(std::string_view text);

}  // namespace stepgraph
