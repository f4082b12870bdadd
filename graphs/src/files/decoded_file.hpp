#pragma once

#include <iconv.h>

#include <filesystem>
#include <fstream>
#include <memory>

namespace stepgraph::shop {

/// A text file as UTF-8, one line at a time, in bounded memory. Every fault is `Errc::invalid_input`.
class DecodedFile {
 public:
  /// An empty `encoding` is UTF-8.
  DecodedFile(const std::filesystem::path& path, const std::string& encoding);

  /// The next line with its line break, valid until the next call. Empty at the end.
  std::string_view next_line();
  /// Of the line returned last, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_; }

 private:
  /// Returns false at the end of the file.
  bool decode_more();

  std::string name_;
  std::string encoding_;
  std::ifstream file_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  std::string undecoded_;
  std::string text_;
  std::size_t position_ = 0;
  std::size_t line_ = 0;
  bool stuck_ = false;  ///< The bytes after `text_` are not of the encoding.
};

}  // namespace stepgraph::shop
