#include "patterns.hpp"

#include <fnmatch.h>

#include <set>

#include "words.hpp"

namespace stepgraph::shop {
namespace {

constexpr std::chrono::minutes same_time{1};

/// The oldest first.
using Matches = std::set<std::pair<Time, std::filesystem::path>>;

/// A server's caller may send the pattern, so it reaches no link, hidden file or other kind of file.
Matches files_matching(const std::filesystem::path& pattern, const std::set<std::string>& extensions) {
  std::string stars_only;
  for (const char c : pattern.filename().string())
    stars_only += c == '?' || c == '[' || c == '\\' ? concat('\\', c) : concat(c);
  Matches found;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(pattern.has_parent_path() ? pattern.parent_path() : ".", unreadable)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && extensions.contains(upper_case(entry.path().extension().string())) &&
        is_regular_file(entry.symlink_status(unreadable)) &&
        fnmatch(stars_only.c_str(), name.c_str(), FNM_CASEFOLD) == 0)
      found.emplace(time_saved(entry.path()).value_or(Time{}), pattern.parent_path() / name);
  }
  return found;
}

Matches text_files_matching(const std::filesystem::path& pattern) {
  return files_matching(pattern, {".CSV", ".TSV", ".TXT"});
}

/// Sorts "x" before "x (2)", and that before "x (10)".
std::string natural_key(const std::filesystem::path& file) {
  constexpr std::size_t widest = 20;
  const std::string stem = upper_case(file.stem().string());
  std::string key;
  for (auto at = stem.begin(); at != stem.end();) {
    const auto end = is_digit(*at) ? std::find_if_not(at, stem.end(), is_digit) : at + 1;
    if (is_digit(*at)) key.append(widest - std::min(widest, static_cast<std::size_t>(end - at)), '0');
    key.append(at, end);
    at = end;
  }
  return key;
}

}  // namespace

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

std::vector<Location> tables_matching(const std::filesystem::path& pattern) {
  std::set<std::tuple<int, std::string, std::filesystem::path>> ordered;
  int batch = 0;
  Time previous{};
  for (const auto& [saved, file] : text_files_matching(pattern)) {
    if (saved - std::exchange(previous, saved) >= same_time) ++batch;
    ordered.emplace(batch, natural_key(file), file);
  }
  if (ordered.empty())
    throw Error(Errc::invalid_input, concat("no .csv, .tsv or .txt file matches ", pattern.string(),
                                            "; save the export there as CSV UTF-8, under such a name"));
  std::vector<Location> tables;
  for (const auto& entry : ordered) tables.emplace_back(std::get<std::filesystem::path>(entry));
  return tables;
}

std::string newer_workbook(const std::filesystem::path& pattern) {
  const Matches workbooks = files_matching(pattern, {".XLSX", ".XLS", ".ODS"});
  const Matches tables = text_files_matching(pattern);
  if (workbooks.empty() || tables.empty() || workbooks.rbegin()->first - tables.rbegin()->first < same_time) return {};
  return workbooks.rbegin()->second.filename().string();
}

}  // namespace stepgraph::shop
