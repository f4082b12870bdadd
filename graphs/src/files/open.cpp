#include "open.hpp"

#include <fnmatch.h>

#include <ranges>
#include <set>
#include <stepgraph/detail/text.hpp>

#include "decoded_file.hpp"
#include "words.hpp"

namespace stepgraph::shop {
namespace {

std::optional<Time> time_saved(const std::filesystem::path& file) {
  std::error_code unknown;
  const auto written = std::filesystem::last_write_time(file, unknown);
  if (unknown) return std::nullopt;
  return std::chrono::floor<Time::duration>(std::chrono::file_clock::to_sys(written));
}

bool is_pattern(const Location& location) {
  std::error_code absent;
  return !location.is_url() && location.file_name().find('*') != std::string::npos &&
         !std::filesystem::exists(location.text(), absent);
}

/// The oldest first. A server's caller may send the pattern, so it reaches no link, hidden file or other kind of file.
std::vector<Location> tables_matching(const std::filesystem::path& pattern) {
  std::string stars_only;
  for (const char c : pattern.filename().string())
    stars_only += c == '?' || c == '[' || c == '\\' ? concat('\\', c) : concat(c);
  std::set<std::pair<std::optional<Time>, std::filesystem::path>> found;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(pattern.has_parent_path() ? pattern.parent_path() : ".", unreadable)) {
    const std::string name = entry.path().filename().string();
    const std::string extension = upper_case(entry.path().extension().string());
    if (!name.starts_with('.') && (extension == ".CSV" || extension == ".TSV" || extension == ".TXT") &&
        is_regular_file(entry.symlink_status(unreadable)) && fnmatch(stars_only.c_str(), name.c_str(), 0) == 0)
      found.emplace(time_saved(entry.path()), pattern.parent_path() / name);
  }
  if (found.empty())
    throw Error(Errc::invalid_input, concat("no .csv, .tsv or .txt file matches ", pattern.string(),
                                            "; save the export there as CSV UTF-8, under such a name"));
  std::vector<Location> tables;
  for (const auto& entry : found) tables.emplace_back(entry.second);
  return tables;
}

/// The encoding of a whole run is often meant for only one of its files.
std::string encoding_of(const Export& file, FileKind kind, const State& input) {
  for (const std::string& key : {file.origin.file_name(), std::string(name_of(kind))}) {
    if (input.encodings.contains(key)) return input.encodings.at(key);
  }
  const bool is_legacy = !input.encoding.empty() && !keyword(input.encoding).starts_with("utf8");
  return is_legacy && is_evidently_utf8(file) ? "" : input.encoding;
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
  return files;
}

}  // namespace stepgraph::shop
