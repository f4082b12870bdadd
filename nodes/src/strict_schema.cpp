#include "strict_schema.hpp"

#include <stepgraph/typed_text.hpp>

namespace stepgraph::detail {
namespace {

bool is_optional(const Json& schema) { return &without_null(schema) != &schema; }

void tighten(Json& schema, bool optionals_too) {
  if (!schema.is_object()) return;
  JsonObject& rules = schema.get_object();
  rules.erase("minimum");
  rules.erase("maximum");
  if (const Json& format = member(schema, "format"); format != "date" && format != "date-time") rules.erase("format");
  for (const char* key : {"items", "additionalProperties"}) {
    if (rules.contains(key)) tighten(rules.at(key), optionals_too);
  }
  if (rules.contains("anyOf")) tighten(rules.at("anyOf").at(0), optionals_too);
  if (!rules.contains("properties")) return;
  JsonArray required;
  for (auto& property : rules.at("properties").as_object()) {
    if (optionals_too || !is_optional(property.value())) required.emplace_back(property.key());
    tighten(property.value(), optionals_too);
  }
  rules["required"] = std::move(required);
}

void check_present(const Json& schema, const Json& value, const JsonPath& at) {
  const Json& plain = without_null(schema);
  if (value.is_array()) {
    for (std::size_t index = 0; const Json& item : value.get_array())
      check_present(member(plain, "items"), item, {at, index++});
  }
  if (!value.is_object()) return;
  const Json& properties = member(plain, "properties");
  for (const Json& name : list_member(plain, "required")) {
    if (!value.get_object().contains(name.as_string()) && !is_optional(member(properties, name.as_string())))
      JsonPath(at, name.as_string()).fail("is missing");
  }
  for (const auto& [key, inner] : value.get_object()) {
    check_present(properties.is_null() ? member(plain, "additionalProperties") : member(properties, key), inner,
                  {at, key});
  }
}

}  // namespace

Json schema_for_model(const ValueType& type, bool optionals_too) {
  Json schema = type.schema();
  tighten(schema, optionals_too);
  return schema;
}

bool is_closed(const Json& schema) {
  const Json& plain = without_null(schema);
  const Json& type = member(plain, "type");
  if (type == "array") return is_closed(member(plain, "items"));
  if (type != "object") return type.is_string();
  const JsonObject* properties = member(plain, "properties").if_object();
  return properties != nullptr && member(plain, "additionalProperties") == false &&
         list_member(plain, "required").size() == properties->size() &&
         std::ranges::all_of(*properties, [](const auto& property) { return is_closed(property.value()); });
}

void check_complete(const ValueType& type, const Json& schema, const Json& value) {
  (void)decode(type, value);
  check_present(schema, value, {});
}

}  // namespace stepgraph::detail
