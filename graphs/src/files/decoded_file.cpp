#include "decoded_file.hpp"

#include <algorithm>
#include <stepgraph/error.hpp>
#include <utility>

namespace stepgraph::shop {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{64} << 10U;
constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

[[noreturn]] void refuse(const std::string& message) { throw Error(Errc::invalid_input, message); }

}  // namespace

DecodedFile::DecodedFile(const std::filesystem::path& path, const std::string& encoding)
    : name_(path.string()), encoding_(encoding.empty() ? "UTF-8" : encoding) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    refuse(concat("cannot read ", name_, ": ", error ? error.message() : "it is not a file"));
  file_.open(path, std::ios::binary);
  if (!file_) refuse(concat("cannot read ", name_, ": ", std::generic_category().message(errno)));
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse(concat("--encoding ", quote(encoding_), " is unknown; try utf-8, cp1252, cp932 or utf-16"));
  converter_.reset(converter);

  decode_more();
  if (text_.starts_with("PK\x03\x04") || (text_.empty() && undecoded_.starts_with("\xD0\xCF\x11\xE0"))) {
    refuse(concat(name_, " is a workbook or an archive, not text; save the sheet as CSV UTF-8"));
  }
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
}

bool DecodedFile::decode_more() {
  if (stuck_) {
    refuse(concat(name_, ", line ", line_ + 1, ": this is not ", encoding_,
                  " text; name its encoding with --encoding, such as cp1252, cp932 or utf-16"));
  }
  text_.erase(0, std::exchange(position_, 0));
  if (text_.size() > max_line_bytes)
    refuse(concat(name_, ", line ", line_ + 1, ": the line is longer than the limit of 16 MiB"));

  const std::size_t left_over = undecoded_.size();
  undecoded_.resize(left_over + chunk_bytes);
  const auto read = static_cast<std::size_t>(file_.read(&undecoded_[left_over], chunk_bytes).gcount());
  if (file_.bad()) refuse(concat("cannot read ", name_, ": ", std::generic_category().message(errno)));
  undecoded_.resize(left_over + read);
  if (undecoded_.empty()) return false;

  char* in = undecoded_.data();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = 4 * in_left;
  text_.resize(text_.size() + out_left);
  char* out = text_.data() + text_.size() - out_left;
  // A chunk may end inside a character, which is a fault only at the end of the file.
  stuck_ = iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && (errno != EINVAL || read == 0);
  text_.resize(text_.size() - out_left);
  undecoded_.erase(0, undecoded_.size() - in_left);
  return true;
}

std::string_view DecodedFile::next_line() {
  std::size_t length = 0;
  for (bool more = true;; more = decode_more()) {
    const std::string_view rest = std::string_view(text_).substr(position_);
    length = static_cast<std::size_t>(
        std::find_if(rest.begin() + length, rest.end(), [](char c) { return c == '\n' || c == '\r'; }) - rest.begin());
    // A carriage return at the end of a chunk may be half of a CRLF.
    if (more && (length == rest.size() || (rest.substr(length) == "\r" && !stuck_))) continue;
    const std::string_view line = rest.substr(0, length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
    position_ += line.size();
    if (!line.empty()) ++line_;
    return line;
  }
}

}  // namespace stepgraph::shop
