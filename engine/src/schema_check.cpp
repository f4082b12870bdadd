#include "schema_check.hpp"

#include <stepgraph/codec.hpp>

namespace stepgraph::detail {
namespace {

void check_integer(const JsonObject& schema, const Json& value, const JsonPath& at) {
  const Json low = schema.contains("minimum") ? schema.at("minimum") : INT64_MIN;
  const Json high = schema.contains("maximum") ? schema.at("maximum") : INT64_MAX;
  if (low == 0) {
    (void)read_unsigned(value, high.to_number<std::uint64_t>(), at);
  } else {
    (void)read_integer(value, low.to_number<std::int64_t>(), high.to_number<std::int64_t>(), at);
  }
}

void check_string(const JsonObject& schema, const Json& value, const JsonPath& at) {
  (void)read_string(value, at);
  if (const Json* format = schema.if_contains("format"); format != nullptr && *format != "path") {
    (void)read_instant(value, *format == "date", at);
  }
  if (const Json* names = schema.if_contains("enum")) {
    if (std::ranges::count(names->as_array(), value) == 0) at.expected(concat("one of ", dump_json(*names)), value);
  }
}

void check_object(const JsonObject& schema, const Json& value, const JsonPath& at) {
  const Json* properties = schema.if_contains("properties");
  const Json* others = schema.if_contains("additionalProperties");
  for (const auto& member : read_object(value, at)) {
    const Json* rule = properties != nullptr ? properties->as_object().if_contains(member.key()) : others;
    if (rule == nullptr && properties != nullptr) at.fail(concat("has the unknown field ", quote(member.key())));
    if (rule != nullptr) check_schema(*rule, member.value(), {at, member.key()});
  }
}

}  // namespace

void check_schema(const Json& schema, const Json& value, const JsonPath& at) {
  if (!schema.is_object()) return;
  const JsonObject& rules = schema.get_object();
  if (const Json* or_null = rules.if_contains("anyOf"); or_null != nullptr && !value.is_null())
    check_schema(or_null->at(0), value, at);
  const Json* type = rules.if_contains("type");
  if (type == nullptr) return;
  if (*type == "boolean") {
    if (!value.is_bool()) at.expected("true or false", value);
  } else if (*type == "integer") {
    check_integer(rules, value, at);
  } else if (*type == "number") {
    (void)read_real(value, std::numeric_limits<double>::max(), at);
  } else if (*type == "string") {
    check_string(rules, value, at);
  } else if (*type == "array") {
    for (std::size_t index = 0; const Json& item : read_array(value, at))
      check_schema(rules.at("items"), item, {at, index++});
  } else if (*type == "object") {
    check_object(rules, value, at);
  }
}

}  // namespace stepgraph::detail
