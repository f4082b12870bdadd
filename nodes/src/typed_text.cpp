#include <boost/algorithm/string.hpp>
#include <fstream>
#include <sstream>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/location.hpp>

namespace stepgraph {
namespace {

namespace fs = std::filesystem;

/// The items of a list that was typed as one text.
JsonArray split_list(const std::string& text, const Json& list_schema) {
  if (Json whole = typed_value(text, list_schema); whole.is_array()) return std::move(whole.get_array());
  // Only codes and numbers are split at commas: a path or a sentence may hold one.
  const Json& item = without_null(member(list_schema, "items"));
  if (member(list_schema, "format") != "codes" && member(item, "type") != "integer" && member(item, "enum").is_null()) {
    return JsonArray(1, Json(text));
  }
  std::vector<std::string> parts;
  boost::split(parts, text, [](char c) { return c == ','; });
  JsonArray items;
  for (std::string& part : parts) {
    boost::trim(part);
    if (!part.empty()) items.emplace_back(part);
  }
  return items;
}

}  // namespace

const Json& member(const Json& json, std::string_view key) {
  static const Json none;
  const Json* found = json.is_object() ? json.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : none;
}

std::string text_member(const Json& json, std::string_view key) {
  const Json& found = member(json, key);
  return found.is_string() ? std::string(found.get_string()) : "";
}

std::string as_text(const Json& value) {
  return value.is_string() ? std::string(value.get_string()) : dump_json(value);
}

const JsonArray& list_member(const Json& json, std::string_view key) {
  static const JsonArray none;
  const Json& found = member(json, key);
  return found.is_array() ? found.get_array() : none;
}

const Json& without_null(const Json& schema) {
  const JsonArray& choices = list_member(schema, "anyOf");
  return choices.size() == 2 && member(choices[1], "type") == "null" ? choices[0] : schema;
}

bool names_a_file(const Json& schema) {
  return member(schema, "format") == "path" || member(schema, "format") == "location";
}

Json typed_value(const std::string& text, const Json& schema) {
  if (member(without_null(schema), "type") == "string") return Json(text);
  try {
    return parse_json(text);
  } catch (const Error&) {
    return Json(text);
  }
}

Json map_strings(const Json& value, const Json& schema,
                 const std::function<Json(const std::string&, const Json&)>& map) {
  const Json& plain = without_null(schema);
  if (value.is_array()) {
    JsonArray items;
    for (const Json& item : value.get_array()) items.push_back(map_strings(item, member(plain, "items"), map));
    return items;
  }
  if (value.is_object()) {
    JsonObject members;
    for (const auto& [key, inner] : value.get_object()) {
      const Json& known = member(member(plain, "properties"), key);
      const Json& fitting = key == "__overwrite__" ? plain
                            : known.is_null()      ? member(plain, "additionalProperties")
                                                   : known;
      members[key] = map_strings(inner, fitting, map);
    }
    return members;
  }
  return value.is_string() ? map(std::string(value.get_string()), plain) : value;
}

Json interpret(const Json& value, const Json& schema, const fs::path& base, bool typed) {
  return map_strings(value, schema, [&](const std::string& text, const Json& plain) {
    if (names_a_file(plain)) {
      const bool is_url = member(plain, "format") == "location" && Location(text).is_url();
      return Json(text.empty() || is_url ? text : (base / text).string());
    }
    if (!typed) return Json(text);
    if (!member(member(plain, "properties"), "text").is_null() && !text.starts_with('{'))
      return Json(JsonObject{{"text", text}});
    if (member(plain, "type") != "array") return interpret(typed_value(text, plain), plain, base, false);
    const bool is_json = typed_value(text, plain).is_array();
    return interpret(split_list(text, plain), plain, base, !is_json);
  });
}

std::string read_text_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || fs::is_directory(file))
    throw Error(Errc::invalid_input,
                concat("cannot read ", file.string(), ": ", std::generic_category().message(stream ? EISDIR : errno)));
  std::string text = (std::ostringstream() << stream.rdbuf()).str();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace stepgraph
