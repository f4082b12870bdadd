#pragma once

#include <stepgraph/stepgraph.hpp>

#include "arguments.hpp"

// A graph's input from flags, --input and the configuration file. All of it follows from the graph's input schema.

namespace stepgraph::host {

/// "ignore_skus" is "ignore-skus".
[[nodiscard]] std::string flag_name(std::string_view field);
/// How usage texts show a value of this schema.
[[nodiscard]] std::string placeholder(const Json& schema);
/// One flag for each input field that is not `taken`.
[[nodiscard]] std::vector<Flag> input_flags(const AnyGraph& graph, const std::vector<Flag>& taken);

/// Text as someone typed it, as a value of `schema`. Strings need no quotes, and what fits nothing stays a string.
[[nodiscard]] Json typed_value(const std::string& text, const Json& schema);
/// Reads what was typed, throughout `value`, as `schema` says, and makes its paths absolute from `base`.
[[nodiscard]] Json interpret(const Json& value, const Json& schema, const std::filesystem::path& base, bool typed);

/// Flags win over `--input`, and that wins over `defaults`.
[[nodiscard]] JsonObject read_input(const AnyGraph& graph, const Arguments& arguments, const std::vector<Flag>& flags,
                                    JsonObject defaults);

[[nodiscard]] std::string read_text_file(const std::filesystem::path& file);

}  // namespace stepgraph::host
