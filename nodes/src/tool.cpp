#include <stepgraph/tool.hpp>

#include "strict_schema.hpp"

namespace stepgraph::detail {

Tool make_tool(std::string name, std::string description, const ValueType& arguments, ToolOptions options,
               std::function<ToolResult(const Json&, Context&)> call) {
  if (name.empty() || name.size() > max_tool_name || !std::ranges::all_of(name, is_tool_name_character)) {
    throw Error(Errc::invalid_graph,
                concat("the tool name ", quote(name), " must be 1 to ", max_tool_name, " letters, digits, _ or -"));
  }
  Json schema = schema_for_model(arguments, false);
  for (const auto& [argument, meaning] : options.arguments) {
    Json* property = schema.at("properties").as_object().if_contains(argument);
    if (property == nullptr)
      throw Error(Errc::invalid_graph, concat("the tool ", quote(name), " has no argument ", quote(argument)));
    property->as_object()["description"] = meaning;
  }
  auto check = [&arguments, schema](const Json& given) { check_complete(arguments, schema, given); };
  return {{std::move(name), std::move(description), std::move(schema)},
          std::move(options),
          std::move(check),
          std::move(call)};
}

}  // namespace stepgraph::detail

namespace stepgraph {

std::vector<ToolSpec> specs_of(std::span<const Tool> tools) {
  std::vector<ToolSpec> specs;
  std::ranges::transform(tools, std::back_inserter(specs), &Tool::spec);
  return specs;
}

}  // namespace stepgraph
