#pragma once

#include <stepgraph/detail/typed_text.hpp>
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

/// Flags win over `--input`, and that wins over `defaults`.
[[nodiscard]] JsonObject read_input(const AnyGraph& graph, const Arguments& arguments, const std::vector<Flag>& flags,
                                    JsonObject defaults);

}  // namespace stepgraph::host
