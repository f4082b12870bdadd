#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "../spawn.hpp"

namespace stepgraph::detail {

/// A folder with no way out. Each part of a path is opened by itself, never through a link, so nothing that changes
/// meanwhile can lead outside. Errors name only the relative path.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& root) : root_(std::filesystem::absolute(root)) {}

  /// Sorted, with a slash after each folder.
  [[nodiscard]] std::vector<std::string> list(const std::string& path) const;
  /// Empty if it is not UTF-8 text, or is over 16 MiB.
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  /// Replaces the file at once, and makes its folders.
  void write(const std::string& path, std::string_view content) const;
  /// Visits each text file at or under `path`, until `visit` returns false.
  bool walk(const std::string& path,
            const std::function<bool(const std::string& file, const std::string& text)>& visit) const;

 private:
  [[nodiscard]] Descriptor open_inside(const std::filesystem::path& path, bool makes_folders = false) const;

  std::filesystem::path root_;
};

}  // namespace stepgraph::detail
