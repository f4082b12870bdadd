#include "graph_input.hpp"

#include <boost/algorithm/string.hpp>
#include <fstream>
#include <sstream>

namespace stepgraph::host {
namespace {

namespace fs = std::filesystem;

const Json& rule(const Json& schema, std::string_view key) {
  static const Json none;
  const Json* found = schema.is_object() ? schema.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : none;
}

const Json& without_null(const Json& schema) {
  return rule(schema, "anyOf").is_array() ? schema.at("anyOf").at(0) : schema;
}

/// The items of a list that was typed as one text.
JsonArray split_list(const std::string& text, const Json& list_schema) {
  if (Json whole = typed_value(text, list_schema); whole.is_array()) return std::move(whole.get_array());
  // Only codes and numbers are split at commas: a path or a sentence may hold one.
  const Json& item = without_null(rule(list_schema, "items"));
  if (rule(list_schema, "format") != "codes" && rule(item, "type") != "integer" && rule(item, "enum").is_null()) {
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

std::string flag_name(std::string_view field) { return boost::replace_all_copy(std::string(field), "_", "-"); }

std::string placeholder(const Json& schema) {
  const Json& plain = without_null(schema);
  if (rule(plain, "type") == "array") return placeholder(plain.at("items")) + "...";
  if (rule(plain, "enum").is_array()) return join(from_json<std::vector<std::string>>(plain.at("enum")), "|");
  const Json& kind = rule(plain, rule(plain, "format").is_null() ? "type" : "format");
  return kind.is_null() || kind == "object" ? "JSON"
         : kind == "string"                 ? "TEXT"
                                            : boost::to_upper_copy(from_json<std::string>(kind));
}

std::vector<Flag> input_flags(const AnyGraph& graph, const std::vector<Flag>& taken) {
  std::vector<Flag> flags;
  const JsonObject schema = graph.input_schema();
  for (const auto& field : schema.at("properties").as_object()) {
    const Json& type = rule(without_null(field.value()), "type");
    Flag flag{flag_name(field.key()), type == "array"     ? Flag::Takes::values
                                      : type == "boolean" ? Flag::Takes::truth
                                                          : Flag::Takes::value};
    if (std::ranges::find(taken, flag.name, &Flag::name) == taken.end()) flags.push_back(std::move(flag));
  }
  return flags;
}

Json typed_value(const std::string& text, const Json& schema) {
  if (rule(without_null(schema), "type") == "string") return Json(text);
  try {
    return parse_json(text);
  } catch (const Error&) {
    return Json(text);
  }
}

Json interpret(const Json& value, const Json& schema, const fs::path& base, bool typed) {
  const Json& plain = without_null(schema);
  if (value.is_array()) {
    JsonArray items;
    for (const Json& item : value.get_array()) items.push_back(interpret(item, rule(plain, "items"), base, typed));
    return items;
  }
  if (value.is_object()) {
    JsonObject members;
    for (const auto& [key, member] : value.get_object()) {
      const Json& known = rule(rule(plain, "properties"), key);
      const Json& fitting = key == "__overwrite__" ? plain
                            : known.is_null()      ? rule(plain, "additionalProperties")
                                                   : known;
      members[key] = interpret(member, fitting, base, typed);
    }
    return members;
  }
  if (!value.is_string()) return value;
  const std::string text(value.get_string());
  if (rule(plain, "format") == "path") return text.empty() ? value : Json((base / text).string());
  if (!typed) return value;
  if (rule(plain, "type") != "array") return interpret(typed_value(text, plain), plain, base, false);
  const bool is_json = typed_value(text, plain).is_array();
  return interpret(split_list(text, plain), plain, base, !is_json);
}

JsonObject read_input(const AnyGraph& graph, const Arguments& arguments, const std::vector<Flag>& flags,
                      JsonObject defaults) {
  const Json schema = graph.input_schema();
  const fs::path here = fs::current_path();
  JsonObject input = std::move(defaults);
  if (const std::optional<std::string> given = arguments.text("input")) {
    try {
      const Json fields = interpret(parse_json(given->starts_with('@') ? read_text_file(given->substr(1)) : *given),
                                    schema, here, false);
      for (const auto& field : detail::read_object(fields, {})) input[field.key()] = field.value();
    } catch (const Error& error) {
      bad_usage(concat("--input: ", error.what()));
    }
  }
  for (const auto& [field, field_schema] : schema.at("properties").as_object()) {
    const auto flag = std::ranges::find(flags, flag_name(field), &Flag::name);
    if (flag == flags.end() || !arguments.has(flag->name)) continue;
    JsonArray items;
    for (const std::string& text : arguments.all(flag->name)) {
      Json value = interpret(Json(text), field_schema, here, true);
      if (flag->takes == Flag::Takes::values)
        items.insert(items.end(), value.as_array().begin(), value.as_array().end());
      input[field] = flag->takes == Flag::Takes::values ? Json() : std::move(value);
    }
    if (flag->takes == Flag::Takes::values) input[field] = std::move(items);
  }
  return input;
}

std::string read_text_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || fs::is_directory(file))
    bad_usage(concat("cannot read ", file.string(), ": ", std::generic_category().message(stream ? EISDIR : errno)));
  std::string text = (std::ostringstream() << stream.rdbuf()).str();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

}  // namespace stepgraph::host
