#include "output.hpp"

#include <csv.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include <stepgraph/error.hpp>

#include "words.hpp"

namespace stepgraph::shop {
namespace {

std::string csv_cell(std::string text) {
  if (trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

[[noreturn]] void cannot_write(const std::filesystem::path& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

void sync_to_disk(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) cannot_write(path);
  const int outcome = fsync(file);
  close(file);
  if (outcome != 0) cannot_write(path);
}

}  // namespace

std::string to_csv(const TextRows& rows) {
  std::string text;
  for (std::vector<std::string> row : rows) {
    for (std::string& cell : row) cell = csv_cell(std::move(cell));
    text += join(row, ",") + "\r\n";
  }
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? text : "\xEF\xBB\xBF" + text;
}

std::filesystem::path output_path(const State& state, std::string_view what, std::string_view key,
                                  std::string_view extension) {
  return state.out / concat(what, state.shop.empty() ? "" : "-", state.shop, '-', format_date(state.as_of),
                            key.empty() ? "" : "-", key.substr(0, 10), extension);
}

void write_file(const std::filesystem::path& file, std::string_view content) {
  std::filesystem::create_directories(file.parent_path());
  const std::filesystem::path partial =
      file.parent_path() / concat('.', file.filename().string(), '.', gettid(), ".partial");
  if (!(std::ofstream(partial, std::ios::binary) << content << std::flush)) cannot_write(file);
  sync_to_disk(partial);
  std::filesystem::rename(partial, file);
  sync_to_disk(file.parent_path());
}

}  // namespace stepgraph::shop
