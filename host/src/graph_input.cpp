#include "graph_input.hpp"

#include <boost/algorithm/string.hpp>

namespace stepgraph::host {

std::string flag_name(std::string_view field) { return boost::replace_all_copy(std::string(field), "_", "-"); }

std::string placeholder(const Json& schema) {
  const Json& plain = without_null(schema);
  if (member(plain, "type") == "array") return placeholder(plain.at("items")) + "...";
  if (member(plain, "enum").is_array()) return join(from_json<std::vector<std::string>>(plain.at("enum")), "|");
  const Json& kind = member(plain, member(plain, "format").is_null() ? "type" : "format");
  return kind.is_null() || kind == "object" ? "JSON"
         : kind == "string"                 ? "TEXT"
                                            : boost::to_upper_copy(from_json<std::string>(kind));
}

std::vector<Flag> input_flags(const AnyGraph& graph, const std::vector<Flag>& taken) {
  std::vector<Flag> flags;
  const JsonObject schema = graph.input_schema();
  for (const auto& field : schema.at("properties").as_object()) {
    const Json& type = member(without_null(field.value()), "type");
    Flag flag{flag_name(field.key()), type == "array"     ? Flag::Takes::values
                                      : type == "boolean" ? Flag::Takes::truth
                                                          : Flag::Takes::value};
    if (std::ranges::find(taken, flag.name, &Flag::name) == taken.end()) flags.push_back(std::move(flag));
  }
  return flags;
}

JsonObject read_input(const AnyGraph& graph, const Arguments& arguments, const std::vector<Flag>& flags,
                      JsonObject defaults) {
  const Json schema = graph.input_schema();
  const std::filesystem::path here = std::filesystem::current_path();
  JsonObject input = std::move(defaults);
  if (const std::optional<JsonObject> given = arguments.object("input")) {
    try {
      const Json fields = interpret(*given, schema, here, false);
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

}  // namespace stepgraph::host
