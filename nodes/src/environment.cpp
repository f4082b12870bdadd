#include <boost/algorithm/string.hpp>
#include <sstream>
#include <stepgraph/environment.hpp>
#include <stepgraph/typed_text.hpp>

namespace stepgraph {

Environment Environment::with_file(const std::filesystem::path& file) {
  Environment environment;
  if (!std::filesystem::is_regular_file(file)) return environment;
  std::istringstream lines(read_text_file(file));
  std::size_t number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    boost::trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with("export ")) line.erase(0, line.find(' '));
    const std::size_t equals = line.find('=');
    std::string value = equals == std::string::npos ? "" : boost::trim_copy(line.substr(equals + 1));
    const bool quoted = value.starts_with('"') || value.starts_with('\'');
    const std::size_t end = quoted ? value.find(value.front(), 1) : value.find(" #");
    if (equals == std::string::npos || (quoted && end == std::string::npos)) {
      throw Error(Errc::invalid_input, concat(file.string(), ", line ", number, ": expected NAME=value on one line"));
    }
    environment.variables_[boost::trim_copy(line.substr(0, equals))] =
        quoted ? value.substr(1, end - 1) : boost::trim_copy(value.substr(0, end));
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
