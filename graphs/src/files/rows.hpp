#pragma once

#include <csv.h>

#include "decoded_file.hpp"

namespace stepgraph::shop {

/// The rows of a delimited file. Rows with nothing in them are passed over.
class Rows {
 public:
  Rows(const Export& file, char separator);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { csv_free(&parser_); }

  /// From here on a row is a line, and only a pair of quotes around a whole cell is taken away.
  void take_quotes_as_text() { bare_quotes_ = true; }
  /// Moves to the next row. Returns false at the end.
  bool next();
  /// Untrimmed, and valid until `next`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] bool spans_lines() const { return file_.line_number() > line_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return file_.bytes_read(); }
  /// Throws `Errc::invalid_input`, naming the file and the line on which this row starts.
  [[noreturn]] void fail(std::string_view problem) const { file_.fail(line_, problem); }

 private:
  void split(std::string_view line);
  void unwrap_cells();
  void parse_quoted(std::string_view line);

  DecodedFile file_;
  char separator_;
  bool bare_quotes_ = false;
  csv_parser parser_{};
  std::vector<std::string_view> cells_;
  std::string head_;               ///< The cells before the first quote of a row.
  std::string unquoted_;           ///< The text of a row that has quotes.
  std::vector<std::size_t> ends_;  ///< Of its cells.
  std::size_t line_ = 0;
  bool complete_ = false;
};

}  // namespace stepgraph::shop
