#pragma once

#include <csv.h>

#include <span>
#include <vector>

#include "decoded_file.hpp"

namespace stepgraph::shop {

/// The rows of a delimited file, with their cells trimmed. Rows with nothing in them are passed over.
class Rows {
 public:
  Rows(const std::filesystem::path& path, const std::string& encoding, char separator);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { csv_free(&parser_); }

  /// Moves to the next row. Returns false at the end.
  bool next();
  [[nodiscard]] std::span<const std::string> cells() const { return {cells_.data(), count_}; }
  /// Throws `Errc::invalid_input`, naming the file and the line on which this row starts.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  static void on_cell(void* text, std::size_t size, void* self);
  static void on_row(int terminator, void* self);

  std::string name_;
  DecodedFile file_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::size_t count_ = 0;
  std::size_t line_ = 0;
  bool complete_ = false;
};

}  // namespace stepgraph::shop
