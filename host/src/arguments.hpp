#pragma once

#include <map>
#include <stepgraph/codec.hpp>

namespace stepgraph::host {

[[noreturn]] void bad_usage(const std::string& message);

struct Flag {
  enum class Takes { nothing, value, values, truth };  ///< `truth`: `--x` or `--x=false`.
  std::string name;
  Takes takes = Takes::value;
};

/// A command line, split into words and flags.
class Arguments {
 public:
  /// With `tolerant`, flags that are not listed are passed over, and their values count as words.
  Arguments(const std::vector<std::string>& tokens, const std::vector<Flag>& flags, bool tolerant = false);

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  [[nodiscard]] bool has(const std::string& flag) const { return given_.contains(flag); }
  [[nodiscard]] std::vector<std::string> all(const std::string& flag) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& flag) const;
  [[nodiscard]] std::optional<std::size_t> count(const std::string& flag) const;
  /// A number and a unit: 90s, 30m, 12h, 7d.
  [[nodiscard]] std::optional<Duration> duration(const std::string& flag) const;
  /// A JSON object, given as it is or as `@FILE`.
  [[nodiscard]] std::optional<JsonObject> object(const std::string& flag) const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::vector<std::string>> given_;
};

}  // namespace stepgraph::host
