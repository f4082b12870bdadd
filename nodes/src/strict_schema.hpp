#pragma once

#include <stepgraph/detail/box.hpp>

// Schemas for models, which unlike a stored state may not leave members out.

namespace stepgraph::detail {

/// `type`'s schema with its members required, and without the keywords that providers refuse.
/// With `optionals_too`, an optional member must be given as well, if only as null.
[[nodiscard]] Json schema_for_model(const ValueType& type, bool optionals_too);

/// Another's schema of a tool's arguments, loosened to the one object that providers demand at the root.
[[nodiscard]] JsonObject with_plain_root(const Json& schema);

/// Whether strict modes take the schema: every object lists all its members and requires them, and no keyword is one
/// that a provider may refuse.
[[nodiscard]] bool is_closed(const Json& schema);

/// Throws `Errc::invalid_value`, naming the place, unless `value` is a `type` with every member that is not optional.
void check_complete(const ValueType& type, const Json& schema, const Json& value);

}  // namespace stepgraph::detail
