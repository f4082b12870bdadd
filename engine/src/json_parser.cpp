#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <charconv>
#include <stepgraph/error.hpp>
#include <stepgraph/json.hpp>

namespace stepgraph {
namespace {

namespace json = boost::json;

/// Builds a value as Boost's own parser does, but reads each real number from its text, which is exact.
class ExactHandler {
 public:
  static constexpr std::size_t max_object_size = json::object::max_size();
  static constexpr std::size_t max_array_size = json::array::max_size();
  static constexpr std::size_t max_key_size = json::string::max_size();
  static constexpr std::size_t max_string_size = json::string::max_size();
  using Code = boost::system::error_code;
  using Text = json::string_view;

  ExactHandler(unsigned char* scratch, std::size_t size) : stack_({}, scratch, size) { stack_.reset(); }
  Json release() { return stack_.release(); }

  static bool on_document_begin(Code& /*error*/) { return true; }
  static bool on_document_end(Code& /*error*/) { return true; }
  static bool on_object_begin(Code& /*error*/) { return true; }
  static bool on_array_begin(Code& /*error*/) { return true; }
  static bool on_comment_part(Text /*part*/, Code& /*error*/) { return true; }
  static bool on_comment(Text /*part*/, Code& /*error*/) { return true; }
  bool on_object_end(std::size_t size, Code& /*error*/) { return stack_.push_object(size), true; }
  bool on_array_end(std::size_t size, Code& /*error*/) { return stack_.push_array(size), true; }
  bool on_key_part(Text part, std::size_t /*size*/, Code& /*error*/) { return stack_.push_chars(part), true; }
  bool on_key(Text part, std::size_t /*size*/, Code& /*error*/) { return stack_.push_key(part), true; }
  bool on_string_part(Text part, std::size_t /*size*/, Code& /*error*/) { return stack_.push_chars(part), true; }
  bool on_string(Text part, std::size_t /*size*/, Code& /*error*/) { return stack_.push_string(part), true; }
  bool on_number_part(Text part, Code& /*error*/) { return digits_.append(part), true; }
  bool on_int64(std::int64_t number, Text /*part*/, Code& /*error*/) {
    return digits_.clear(), stack_.push_int64(number), true;
  }
  bool on_uint64(std::uint64_t number, Text /*part*/, Code& /*error*/) {
    return digits_.clear(), stack_.push_uint64(number), true;
  }
  bool on_bool(bool truth, Code& /*error*/) { return stack_.push_bool(truth), true; }
  bool on_null(Code& /*error*/) { return stack_.push_null(), true; }

  bool on_double(double /*rounded*/, Text part, Code& error) {
    digits_.append(part);
    double number = 0;
    if (std::from_chars(digits_.data(), digits_.data() + digits_.size(), number).ec != std::errc{}) {
      error = json::error::exponent_overflow;
      return false;
    }
    digits_.clear();
    stack_.push_double(number);
    return true;
  }

 private:
  json::value_stack stack_;
  std::string digits_;
};

}  // namespace

Json parse_json(std::string_view text) {
  json::parse_options options;
  options.max_depth = max_nesting + 2 * JsonPath::envelope_levels;
  alignas(Json) std::array<unsigned char, 2048> scratch;  // NOLINT(*-member-init)
  json::basic_parser<ExactHandler> parser(options, scratch.data(), scratch.size());
  boost::system::error_code error;
  const std::size_t read = parser.write_some(false, text.data(), text.size(), error);
  if (!error && read < text.size()) error = json::error::extra_data;
  if (error) throw Error(Errc::invalid_value, concat("invalid JSON at byte ", read + 1, ": ", error.message()));
  return parser.handler().release();
}

}  // namespace stepgraph
