#pragma once

#include <stepgraph/host.hpp>

namespace stepgraph::host {

/// The file that `--config` names. Its paths count from its own folder.
struct Config {
  std::filesystem::path db;
  /// Default input, by graph.
  std::map<std::string, Json> graphs;
};
BOOST_DESCRIBE_STRUCT(Config, (), (db, graphs))

/// Reads YAML. Throws `Errc::invalid_input`, naming the file and the line or key.
[[nodiscard]] Config read_config(const std::filesystem::path& file, const std::vector<HostedGraph>& graphs);

}  // namespace stepgraph::host
