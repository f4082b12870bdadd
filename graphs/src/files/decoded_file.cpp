#include "decoded_file.hpp"

#include <algorithm>

#include "words.hpp"

namespace stepgraph::shop {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{256} << 10U;
constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

[[noreturn]] void refuse(const std::string& message) { throw Error(Errc::invalid_input, message); }

/// The encoding that a byte order mark names, or null.
const char* marked_encoding(std::istream& file) {
  std::array<char, 4> start{};
  const auto read = static_cast<std::int32_t>(file.read(start.data(), start.size()).gcount());
  file.clear();
  file.seekg(0);
  UErrorCode status = U_ZERO_ERROR;
  return ucnv_detectUnicodeSignature(start.data(), read, nullptr, &status);
}

}  // namespace

DecodedFile::DecodedFile(const Export& file)
    : name_(file.origin.text()),
      encoding_(file.encoding.empty() ? "UTF-8" : file.encoding),
      chunk_(chunk_bytes),
      decoded_(4 * chunk_bytes) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(*file.path, error))
    refuse(concat("cannot read ", name_, ": ", error ? error.message() : "it is not a file"));
  file_.open(*file.path, std::ios::binary);
  if (!file_) refuse(concat("cannot read ", name_, ": ", std::generic_category().message(errno)));
  if (const char* marked = marked_encoding(file_)) encoding_ = marked;

  UErrorCode status = U_ZERO_ERROR;
  const bool is_marked_utf8 =
      ucnv_compareNames(encoding_.c_str(), "utf-8-bom") == 0 || ucnv_compareNames(encoding_.c_str(), "utf-8-sig") == 0;
  from_.adoptInstead(ucnv_open(is_marked_utf8 ? "UTF-8" : encoding_.c_str(), &status));
  to_.adoptInstead(ucnv_open("UTF-8", &status));
  if (status > U_ZERO_ERROR)
    refuse(concat("--encoding ", quote(encoding_), " is unknown; try utf-8, cp1252, cp932 or utf-16"));
  ucnv_setToUCallBack(from_.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);

  next_ = std::async(std::launch::deferred, [this] { return decode_chunk(); });
  next_.wait();
  const std::string_view start(chunk_.data(), 4);
  if (start == "PK\x03\x04" || start == "\xD0\xCF\x11\xE0")
    refuse(concat(name_, " is a workbook or an archive, not text; save the sheet as CSV UTF-8"));
  decode_more();
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
}

void DecodedFile::fail(std::size_t line, std::string_view problem) const {
  refuse(concat(name_, ", line ", line, ": ", problem));
}

DecodedFile::Chunk DecodedFile::decode_chunk() {
  const auto read = static_cast<std::size_t>(file_.read(chunk_.data(), chunk_bytes).gcount());
  if (file_.bad()) refuse(concat("cannot read ", name_, ": ", std::generic_category().message(errno)));
  const char* in = chunk_.data();
  char* out = decoded_.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(to_.getAlias(), from_.getAlias(), &out, out + decoded_.size(), &in, in + read, pivot_.data(),
                 &pivot_read_, &pivot_written_, pivot_.data() + pivot_.size(), 0, read < chunk_bytes ? 1 : 0, &status);
  return {read, static_cast<std::size_t>(out - decoded_.data()), status > U_ZERO_ERROR};
}

bool DecodedFile::decode_more() {
  if (stuck_) {
    fail(line_ + 1,
         concat("this is not ", encoding_, " text; save the file as CSV UTF-8, or name its encoding, such as ",
                "cp1252, cp932 or utf-16, with --encodings '{", quote(Location(name_).file_name()),
                R"(: "cp1252"}' or under `encodings` in the configuration)"));
  }
  if (!next_.valid()) return false;
  text_.erase(0, std::exchange(position_, 0));
  if (text_.size() > max_line_bytes) fail(line_ + 1, "the line is longer than the limit of 16 MiB");

  const Chunk chunk = next_.get();
  text_.append(decoded_.data(), chunk.bytes_decoded);
  bytes_read_ += chunk.bytes_read;
  stuck_ = chunk.is_stuck;
  if (chunk.bytes_read == chunk_bytes && !stuck_)
    next_ = std::async(std::launch::async, [this] { return decode_chunk(); });
  return true;
}

std::string_view DecodedFile::next_line() {
  std::size_t length = 0;
  for (bool more = true;; more = decode_more()) {
    const std::string_view rest = std::string_view(text_).substr(position_);
    const std::size_t feed = std::min(rest.find('\n', length), rest.size());
    length = std::min(rest.substr(0, feed).find('\r', length), feed);
    // A carriage return at the end of a chunk may be half of a CRLF.
    if (more && (length == rest.size() || (rest.substr(length) == "\r" && !stuck_))) continue;
    const std::string_view line = rest.substr(0, length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
    position_ += line.size();
    if (!line.empty()) ++line_;
    return line;
  }
}

bool is_evidently_utf8(Export file) {
  file.encoding.clear();
  try {
    DecodedFile text(file);
    bool is_plain = true;
    for (std::string_view line; !(line = text.next_line()).empty();) is_plain = is_plain && is_ascii(line);
    return !is_plain;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace stepgraph::shop
