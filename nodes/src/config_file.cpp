#include <yaml-cpp/yaml.h>

#include <stepgraph/config.hpp>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph {
namespace {

/// Every scalar becomes a string, and the schema then says what it is. That keeps a SKU such as 0012 or NO as it is.
Json as_typed_text(const YAML::Node& node, const JsonPath& at, std::size_t& budget, bool keeps_empty = false) {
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
    if (!member.first.IsScalar()) at.fail("has a key that is not a plain name");
    const std::string key = member.first.Scalar();
    if (member.second.IsNull() && !keeps_empty) continue;  // A key with nothing after it sets nothing.
    const Json value =
        member.second.IsNull() ? JsonObject{} : as_typed_text(member.second, {at, key}, budget, key == "profiles");
    if (!members.emplace(key, value).second) JsonPath(at, key).fail("is given twice");
  }
  return members;
}

/// Lays `over` on `base`, member by member at every depth.
void overlay(Json& base, const Json& over) {
  if (!base.is_object() || !over.is_object()) return void(base = over);
  for (const auto& [key, value] : over.get_object()) overlay(base.get_object()[key], value);
}

YAML::Node parse_yaml(const std::string& text) {
  try {
    return YAML::Load(text);
  } catch (const YAML::ParserException& error) {
    throw Error(Errc::invalid_input,
                concat("line ", error.mark.line + 1, ", column ", error.mark.column + 1, ": ", error.msg,
                       "; check the indentation up to there, and that a space follows each colon"));
  }
}

Settings read_settings(const std::filesystem::path& file, const std::string& wanted_profile) {
  std::size_t budget = 1'000'000;
  Json text = as_typed_text(parse_yaml(read_text_file(file)), {}, budget);
  if (text.is_null()) text = JsonObject{};

  Json json = interpret(text, json_schema<Settings>(), std::filesystem::absolute(file).parent_path(), true);
  // A graph's own schema says what its input means.
  for (const char* key : {"input", "graphs"}) {
    if (!member(text, key).is_null()) json.as_object()[key] = text.at(key);
  }

  auto settings = from_json<Settings>(json);
  for (auto& [name, scheduled] : settings.schedules) scheduled.input = member(text.at("schedules").at(name), "input");
  if (!settings.db.empty() && settings.db.find("://") == std::string::npos)
    settings.db = from_json<std::string>(interpret(Json(settings.db), json_schema<std::filesystem::path>(),
                                                   std::filesystem::absolute(file).parent_path(), true));
  if (!wanted_profile.empty()) settings.profile = wanted_profile;
  if (!settings.profile.empty() && !settings.profiles.contains(settings.profile))
    JsonPath({}, "profiles").fail("has no " + quote(settings.profile));
  if (settings.profile.empty()) settings.profile = "development";
  if (settings.profiles.contains(settings.profile)) {
    overlay(json.as_object()["defaults"], json.at("profiles").at(settings.profile));
    settings.defaults = from_json<Profile>(json.at("defaults"));
  }
  return settings;
}

}  // namespace

Config Config::load(const std::filesystem::path& file, const std::string& profile) {
  const std::filesystem::path folder =
      file.empty() ? std::filesystem::current_path() : std::filesystem::absolute(file).parent_path();
  const HttpOptions http{.environment = Environment::with_file(folder / ".env")};
  if (file.empty() && !profile.empty())
    throw Error(Errc::invalid_input, concat("the profile ", quote(profile), " needs a configuration file"));
  if (file.empty()) return Config({}, http, folder);
  try {
    return Config(
        read_settings(file, profile.empty() ? http.environment.get("STEPGRAPH_PROFILE").value_or("") : profile), http,
        folder);
  } catch (const std::exception& error) {
    throw Error(Errc::invalid_input, concat(file.string(), ": ", error.what()));
  }
}

}  // namespace stepgraph
