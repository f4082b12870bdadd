#include <unistd.h>

#include <boost/algorithm/string.hpp>
#include <sstream>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/environment.hpp>

namespace stepgraph {

Environment Environment::with_file(const std::filesystem::path& file) {
  Environment environment;
  if (!std::filesystem::is_regular_file(file) || access(file.c_str(), R_OK) != 0) return environment;
  std::istringstream lines(read_text_file(file));
  for (std::string line; std::getline(lines, line);) {
    boost::trim(line);
    if (line.starts_with("export ")) line.erase(0, line.find(' '));
    const std::size_t equals = line.find('=');
    if (line.starts_with('#') || equals == std::string::npos) continue;
    std::string value = boost::trim_copy(line.substr(equals + 1));
    if (value.starts_with('"') || value.starts_with('\'')) {
      for (std::string more; value.find(value.front(), 1) == std::string::npos && std::getline(lines, more);)
        value += '\n' + more;
      value = value.substr(1, value.find(value.front(), 1) - 1);
    } else {
      value = boost::trim_copy(value.substr(0, value.find(" #")));
    }
    environment.variables_[boost::trim_copy(line.substr(0, equals))] = std::move(value);
  }
  return environment;
}

std::optional<std::string> Environment::get(const std::string& name) const {
  const char* inherited = inherits_ ? std::getenv(name.c_str()) : nullptr;  // NOLINT(concurrency-mt-unsafe)
  if (inherited != nullptr && *inherited != '\0') return inherited;
  const auto found = variables_.find(name);
  return found == variables_.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

}  // namespace stepgraph
