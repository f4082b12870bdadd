#include "strict_schema.hpp"

#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::detail {
namespace {

bool is_optional(const Json& schema) { return &without_null(schema) != &schema; }

bool is_portable_format(const Json& format) { return format == "date" || format == "date-time"; }

/// Whether every provider's strict mode takes each of the schema's own keywords.
bool has_portable_keywords(const Json& schema) {
  constexpr std::array<std::string_view, 8> portable{"type",  "title",      "description", "enum",
                                                     "items", "properties", "required",    "additionalProperties"};
  return schema.is_object() && std::ranges::all_of(schema.get_object(), [&](const auto& rule) {
           if (rule.key() == "format") return is_portable_format(rule.value());
           return rule.key() == "anyOf" ? is_optional(schema)
                                        : std::ranges::count(portable, std::string_view(rule.key())) > 0;
         });
}

void tighten(Json& schema, bool optionals_too) {
  if (!schema.is_object()) return;
  JsonObject& rules = schema.get_object();
  rules.erase("minimum");
  rules.erase("maximum");
  if (!is_portable_format(member(schema, "format"))) rules.erase("format");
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

/// The schema and each branch of its `oneOf`, `anyOf` and `allOf`, however nested, with local references followed.
std::vector<const Json*> with_branches(const Json& schema) {
  std::vector<const Json*> parts{&schema};
  for (std::size_t next = 0; next < parts.size(); ++next) {
    for (const char* keyword : {"oneOf", "anyOf", "allOf"}) {
      for (const Json& branch : list_member(*parts[next], keyword)) {
        const std::string reference = text_member(branch, "$ref");
        std::error_code missing;
        const Json* part = reference.starts_with('#') ? schema.find_pointer(reference.substr(1), missing) : &branch;
        if (part != nullptr && std::ranges::count(parts, part) == 0) parts.push_back(part);
      }
    }
  }
  return parts;
}

/// The root's properties and its branches'. One that the branches describe differently may be any of those.
JsonObject merged_properties(const Json& schema) {
  JsonObject merged;
  for (const Json* part : with_branches(schema)) {
    const JsonObject* properties = member(*part, "properties").if_object();
    if (properties == nullptr) continue;
    for (const auto& [name, property] : *properties) {
      if (part != &schema && !member(member(schema, "properties"), name).is_null()) continue;
      JsonArray& choices = merged.emplace(name, JsonArray{}).first->value().get_array();
      if (std::ranges::count(choices, property) == 0) choices.push_back(property);
    }
  }
  for (auto& property : merged) {
    const JsonArray choices = property.value().get_array();
    property.value() = choices.size() == 1 ? choices.front() : Json(JsonObject{{"anyOf", choices}});
  }
  return merged;
}

}  // namespace

Json schema_for_model(const ValueType& type, bool optionals_too) {
  Json schema = type.schema();
  tighten(schema, optionals_too);
  return schema;
}

JsonObject with_plain_root(const Json& schema) {
  JsonObject plain = schema.is_object() ? schema.get_object() : JsonObject{};
  for (const char* keyword : {"$schema", "oneOf", "anyOf", "allOf", "enum", "not"}) plain.erase(keyword);
  plain["type"] = "object";
  plain["properties"] = merged_properties(schema);
  return plain;
}

bool is_closed(const Json& schema) {
  const Json& plain = without_null(schema);
  if (!has_portable_keywords(schema) || !has_portable_keywords(plain)) return false;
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
