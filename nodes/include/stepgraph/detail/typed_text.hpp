#pragma once

#include <stepgraph/codec.hpp>
#include <stepgraph/text_file.hpp>

// Values as people type them, in flags and YAML, where only a schema can say whether 0012 is text or a number.

namespace stepgraph {

/// The member `key` of `json`, or null if it has none or is no object.
[[nodiscard]] const Json& member(const Json& json, std::string_view key);
/// That member if it is a string, and otherwise "".
[[nodiscard]] std::string text_member(const Json& json, std::string_view key);
/// That member if it is an array, and otherwise an empty one.
[[nodiscard]] const JsonArray& list_member(const Json& json, std::string_view key);
/// A string as it is, and any other value as JSON.
[[nodiscard]] std::string as_text(const Json& value);
/// The schema of what an optional holds, or `schema` itself.
[[nodiscard]] const Json& without_null(const Json& schema);

/// Whether the schema is that of a path or a `Location`.
[[nodiscard]] bool names_a_file(const Json& schema);

/// `text` as a value of `schema`. Strings need no quotes, and what is not JSON stays a string.
[[nodiscard]] Json typed_value(const std::string& text, const Json& schema);
/// `value` with each string replaced by what `map` makes of it and of its part of the schema.
[[nodiscard]] Json map_strings(const Json& value, const Json& schema,
                               const std::function<Json(const std::string&, const Json&)>& map);
/// Makes the paths in `value` absolute from `base`. With `typed`, also reads each string as `schema` says.
[[nodiscard]] Json interpret(const Json& value, const Json& schema, const std::filesystem::path& base, bool typed);

}  // namespace stepgraph
