#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace stepgraph {

/// Where keys and proxies come from: the process's variables, and behind them those of a `.env` file.
class Environment {
 public:
  Environment() = default;
  /// Only these variables, and none of the process's.
  explicit Environment(std::map<std::string, std::string> variables)
      : variables_(std::move(variables)), inherits_(false) {}
  /// Reads `NAME=value` lines. Other lines are passed over, since the file may serve other programs too.
  [[nodiscard]] static Environment with_file(const std::filesystem::path& file);

  /// An empty variable counts as unset.
  [[nodiscard]] std::optional<std::string> get(const std::string& name) const;

 private:
  std::map<std::string, std::string> variables_;
  bool inherits_ = true;
};

}  // namespace stepgraph
