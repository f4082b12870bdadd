#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <stepgraph/error.hpp>
#include <stepgraph/json.hpp>

namespace stepgraph {
namespace {

bool is_plain(unsigned char byte) { return byte >= 0x20 && byte < 0x80 && byte != '"' && byte != '\\'; }

/// The end of the run of bytes from `at` that need no escape and no check. Tests eight at a time.
const char* skip_plain(const char* at, const char* end) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (; end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    const std::uint64_t flags =
        word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    if ((flags & ones * 0x80) != 0) break;
  }
  while (at != end && is_plain(static_cast<unsigned char>(*at))) ++at;
  return at;
}

void append_escaped(std::string& text, unsigned char byte) {
  constexpr std::string_view special = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  constexpr std::string_view hex = "0123456789abcdef";
  text += '\\';
  if (const std::size_t index = special.find(static_cast<char>(byte)); index != std::string_view::npos) {
    text += letters[index];
  } else {
    text.append("u00").append({hex[byte / 16], hex[byte % 16]});
  }
}

template <class Number>
std::string_view spell(Number number, std::array<char, 32>& buffer) {
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

}  // namespace

std::string JsonPath::pointer() const {
  if (parent_ == nullptr) return {};
  return concat(parent_->pointer(), '/', index_ == std::string_view::npos ? valid_utf8(key_) : std::to_string(index_));
}

void JsonPath::fail(std::string_view problem) const {
  throw Error(Errc::invalid_value, concat(parent_ == nullptr ? "the value" : pointer(), ' ', problem));
}

void JsonPath::expected(std::string_view wanted, const Json& found) const {
  constexpr std::size_t shown = 60;
  const std::string text = found.is_structured() ? (found.is_array() ? "a list" : "an object") : dump_json(found);
  fail(concat("must be ", wanted, ", not ", valid_utf8(text.substr(0, shown)), text.size() > shown ? "..." : ""));
}

void JsonPath::too_deep() const {
  const JsonPath* field = this;
  while (field->depth_ > 1) field = field->parent_;
  field->fail(concat("is nested deeper than the limit of ", max_nesting, " levels"));
}

JsonWriter& JsonWriter::key(std::string_view name, const JsonPath& at) {
  string(name, at);
  text_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text, const JsonPath& at) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  raw("\"");
  const char* const end = text.data() + text.size();
  const char* unwritten = text.data();
  for (const char* next = skip_plain(unwritten, end); next != end; next = skip_plain(next, end)) {
    if (const auto byte = static_cast<unsigned char>(*next); byte < 0x80) {
      append_escaped(text_.append(unwritten, next), byte);
      unwritten = ++next;
    } else if (!boost::locale::utf::is_valid_codepoint(Utf8::decode(next, end))) {
      at.fail("is not valid UTF-8");
    }
  }
  text_.append(unwritten, static_cast<std::size_t>(end - unwritten)) += '"';
  return *this;
}

JsonWriter& JsonWriter::integer(std::int64_t number) {
  std::array<char, 32> buffer{};
  return raw(spell(number, buffer));
}

JsonWriter& JsonWriter::unsigned_integer(std::uint64_t number) {
  std::array<char, 32> buffer{};
  return raw(spell(number, buffer));
}

JsonWriter& JsonWriter::real(double number, const JsonPath& at) {
  if (!std::isfinite(number)) at.fail("is NaN or infinite, which cannot be stored");
  std::array<char, 32> buffer{};
  const std::string_view digits = spell(number, buffer);
  raw(digits);
  // Without a point it would read back as an integer, and -0 as 0.
  if (digits.find_first_of(".e") == std::string_view::npos) text_ += ".0";
  return *this;
}

JsonWriter& JsonWriter::value(const Json& json, const JsonPath& at) {
  using boost::json::kind;
  switch (json.kind()) {
    case kind::null: break;
    case kind::bool_: return boolean(json.get_bool());
    case kind::int64: return integer(json.get_int64());
    case kind::uint64: return unsigned_integer(json.get_uint64());
    case kind::double_: return real(json.get_double(), at);
    case kind::string: return string(json.get_string(), at);
    case kind::array:
      open('[');
      for (std::size_t index = 0; const Json& item : json.get_array()) value(item, {at, index++});
      return close(']');
    case kind::object:
      open('{');
      for (const auto& member : json.get_object()) key(member.key(), at).value(member.value(), {at, member.key()});
      return close('}');
  }
  return raw("null");
}

std::string dump_json(const Json& json) { return JsonWriter().value(json).take(); }

std::string valid_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

}  // namespace stepgraph
