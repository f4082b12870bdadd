#include "upgrade.hpp"

namespace stepgraph::detail {
namespace {

std::string renamed(const std::map<std::string, std::string>& renames, const std::string& key,
                    const std::string& unchanged) {
  const auto found = renames.find(key);
  return found == renames.end() ? unchanged : found->second;
}

}  // namespace

Upgrade::Upgrade(const Program& program, int stored_version) : state_(*program.spec.state->value) {
  const GraphSpec& spec = program.spec;
  const auto refuse = [&](std::string_view remedy) {
    throw Error(Errc::graph_mismatch, concat("it was stored by version ", stored_version,
                                             " of the graph, and this is version ", spec.version, "; ", remedy));
  };
  if (stored_version > spec.version) refuse("use the newer program");
  for (int version = stored_version; version < spec.version; ++version) {
    const auto found = spec.migrations.find(version);
    if (found == spec.migrations.end()) refuse(concat("declare add_migration(", version, ")"));
    steps_.push_back(&found->second);
  }
}

bool Upgrade::transforms(const ValueType& type) const {
  return type == state_ && std::ranges::any_of(steps_, [](const Migration* step) { return step->state != nullptr; });
}

std::string Upgrade::node(std::string_view subgraph, std::string name) const {
  for (const Migration* step : steps_) name = renamed(step->nodes, concat(subgraph, name), name);
  return name;
}

std::string Upgrade::path(std::string_view stored) const {
  std::string subgraph;
  std::string upgraded;
  while (needed() && !stored.empty()) {
    const std::string_view name = stored.substr(0, stored.find_first_of("/#@"));
    const std::size_t slash = stored.find('/');
    const std::string_view segment = stored.substr(0, slash == std::string_view::npos ? slash : slash + 1);
    const std::string current = node(subgraph, std::string(name));
    upgraded.append(current).append(segment.substr(name.size()));
    subgraph.append(current) += '/';
    stored.remove_prefix(segment.size());
  }
  return upgraded.append(stored);
}

std::string Upgrade::field(const StateType& type, std::string name) const {
  if (*type.value != state_) return name;
  for (const Migration* step : steps_) name = renamed(step->fields, name, name);
  return name;
}

void Upgrade::value(const ValueType& type, Json& value) const {
  if (type != state_ || !value.is_object()) return;
  for (const Migration* step : steps_) {
    JsonObject state;
    for (auto& entry : value.get_object()) {
      const std::string name = renamed(step->fields, std::string(entry.key()), std::string(entry.key()));
      if (!name.empty() && !state.emplace(name, std::move(entry.value())).second) {
        throw Error(Errc::graph_mismatch, concat("a migration gives two fields the name ", quote(name)));
      }
    }
    try {
      if (step->state) step->state(state);
    } catch (const std::exception& error) {
      throw Error(Errc::graph_mismatch, concat("a migration's `state` function threw: ", error.what()));
    }
    value = std::move(state);
  }
}

}  // namespace stepgraph::detail
