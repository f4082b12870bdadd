#include "config.hpp"

#include <yaml-cpp/yaml.h>

#include "graph_input.hpp"
#include "invocation.hpp"

namespace stepgraph::host {
namespace {

/// Every scalar becomes a string, and the schema then says what it is. That keeps a SKU such as 0012 or NO as it is.
Json as_typed_text(const YAML::Node& node, const JsonPath& at, std::size_t& budget) {
  if (budget-- == 0) at.fail("makes the file too large once its aliases are expanded");
  if (node.IsScalar()) return Json(node.Scalar());
  if (node.IsSequence()) {
    JsonArray items;
    for (const YAML::Node& item : node) items.push_back(as_typed_text(item, {at, items.size()}, budget));
    return items;
  }
  if (!node.IsMap()) return {};
  JsonObject members;
  for (const auto& member : node) {
    const auto key = member.first.as<std::string>();
    if (!members.emplace(key, as_typed_text(member.second, {at, key}, budget)).second)
      JsonPath(at, key).fail("is given twice");
  }
  return members;
}

}  // namespace

Config read_config(const std::filesystem::path& file, const std::vector<HostedGraph>& graphs) {
  const std::string text = read_text_file(file);
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  try {
    std::size_t budget = 1'000'000;
    const Json settings = as_typed_text(YAML::Load(text), {}, budget);
    Config config = settings.is_null() ? Config{} : from_json<Config>(settings);
    if (!config.db.empty()) config.db = folder / config.db;
    for (auto& [name, input] : config.graphs) {
      const AnyGraph& graph = graph_named(graphs, name).graph;
      input = input.is_null() ? JsonObject{} : interpret(input, graph.input_schema(), folder, true);
      (void)graph.parse_input(input);
    }
    return config;
  } catch (const std::exception& error) {
    bad_usage(concat(file.string(), ": ", error.what()));
  }
}

}  // namespace stepgraph::host
