#pragma once

#include <stepgraph/json.hpp>

namespace stepgraph::detail {

/// Checks `value` against a schema that a `Codec` made, where the type itself is not at hand: a question is asked in
/// one process and answered in another. Throws `Errc::invalid_value`.
void check_schema(const Json& schema, const Json& value, const JsonPath& at);

}  // namespace stepgraph::detail
