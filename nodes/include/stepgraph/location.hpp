#pragma once

#include <stepgraph/config.hpp>

namespace stepgraph {

/// Where a graph's input is: the path of a file, or an `http` or `https` URL.
class Location {
 public:
  Location() = default;
  template <std::convertible_to<std::filesystem::path> Text>
  Location(const Text& text) : text_(std::filesystem::path(text).string()) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] bool is_url() const;
  /// Without a URL's user, password and query, which may be secret.
  [[nodiscard]] Location redacted() const;
  /// The last part of the path.
  [[nodiscard]] std::string file_name() const;
  bool operator==(const Location&) const = default;

 private:
  std::string text_;
};

template <>
struct Codec<Location> {
  static void write(JsonWriter& out, const Location& value, const JsonPath& at) { out.string(value.text(), at); }
  static void read(const Json& json, Location& value, const JsonPath& at) { value = detail::read_string(json, at); }
  static JsonObject schema(SchemaStack& /*stack*/) { return detail::schema_of_type("string", "location"); }
};

/// The entry under `urls` that covers this URL, or null. It must have the same origin, and lead the path.
[[nodiscard]] const ListedUrl* find_listed(const Config& config, const std::string& url);

/// The location as a file that can be read more than once. A download or a pipe is kept in a private temporary file
/// until the last copy of the pointer is gone. Throws `Errc::invalid_input`, or `cancelled`.
[[nodiscard]] std::shared_ptr<const std::filesystem::path> fetch(const Config& config, const Location& location,
                                                                 const std::stop_token& stop = {});

}  // namespace stepgraph
