#include "open.hpp"

#include <ranges>
#include <set>
#include <stepgraph/detail/text.hpp>

#include "decoded_file.hpp"
#include "patterns.hpp"
#include "words.hpp"

namespace stepgraph::shop {
namespace {

/// The encoding of a whole run or kind is often meant for only one of its files.
std::string encoding_of(const Export& file, FileKind kind, const State& input) {
  if (const auto own = input.encodings.find(file.origin.file_name()); own != input.encodings.end()) return own->second;
  const auto of_kind = input.encodings.find(std::string(name_of(kind)));
  const std::string& encoding = of_kind != input.encodings.end() ? of_kind->second : input.encoding;
  const bool is_legacy = !encoding.empty() && !keyword(encoding).starts_with("utf8");
  return is_legacy && is_evidently_utf8(file) ? "" : encoding;
}

/// With the patterns' matches in their places, and each file only where it stands last.
std::vector<Location> distinct_files(const std::vector<Location>& locations) {
  std::vector<Location> files;
  std::set<std::string> known;
  for (const Location& given : locations | std::views::reverse) {
    const std::vector<Location> named = is_pattern(given) ? tables_matching(given.text()) : std::vector{given};
    for (const Location& location : named | std::views::reverse) {
      std::error_code unreadable;
      const std::string real =
          location.is_url() ? "" : std::filesystem::canonical(location.text(), unreadable).string();
      if (known.insert(real.empty() ? location.text() : real).second) files.insert(files.begin(), location);
    }
  }
  return files;
}

}  // namespace

std::vector<Export> open_files(const Config& config, const Reading& reading, const std::vector<Location>& locations,
                               FileKind kind) {
  const auto saved = [&](const Export& file) { return file.saved.value_or(reading.intake.now); };
  std::vector<Export> files;
  for (const Location& location : distinct_files(locations)) {
    Export file{fetch(config, location, reading.intake.stop), valid_utf8(location.redacted().text()), ""};
    file.encoding = encoding_of(file, kind, reading.input);
    if (*file.path == location.text()) file.saved = time_saved(*file.path);
    const auto newer = std::ranges::find_if(
        files, [&](const Export& other) { return saved(other) - saved(file) > std::chrono::days{1}; });
    files.insert(newer, std::move(file));
  }
  for (const Location& location : locations) {
    if (const std::string workbook = is_pattern(location) ? newer_workbook(location.text()) : ""; !workbook.empty()) {
      files.back().advice = reading.say("{} is newer than the files that were read; save it as CSV UTF-8.",
                                        "{} は読み込んだファイルより新しいブックです。CSV UTF-8 で保存してください。",
                                        valid_utf8(workbook));
    }
  }
  return files;
}

}  // namespace stepgraph::shop
