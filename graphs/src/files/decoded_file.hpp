#pragma once

#include <unicode/ucnv.h>

#include <fstream>
#include <future>

#include "export.hpp"

namespace stepgraph::shop {

/// A text file as UTF-8, one line at a time, in bounded memory. Every fault is `Errc::invalid_input`.
class DecodedFile {
 public:
  explicit DecodedFile(const Export& file);
  DecodedFile(const DecodedFile&) = delete;
  DecodedFile& operator=(const DecodedFile&) = delete;

  /// The next line with its line break, valid until the next call. Empty at the end.
  std::string_view next_line();
  /// Of the line returned last, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  [[noreturn]] void fail(std::size_t line, std::string_view problem) const;

 private:
  struct Chunk {
    std::size_t bytes_read;
    std::size_t bytes_decoded;
    bool is_stuck;  ///< The bytes after these are not of the encoding.
  };

  Chunk decode_chunk();
  /// Returns false at the end of the file.
  bool decode_more();

  std::string name_;
  std::string encoding_;
  std::ifstream file_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  std::vector<char> chunk_;
  std::vector<char> decoded_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t line_ = 0;
  std::uint64_t bytes_read_ = 0;
  bool stuck_ = false;
  std::future<Chunk> next_;  ///< Decoded on another core while the lines before it are read.
};

/// Whether all of the file is UTF-8, and not just ASCII. Text in a legacy encoding hardly ever is.
[[nodiscard]] bool is_evidently_utf8(Export file);

}  // namespace stepgraph::shop
