#include <algorithm>
#include <stepgraph/detail/state_type.hpp>

namespace stepgraph::detail {
namespace {

template <class Number>
Number read_whole(const Json& json, Number min, Number max, const JsonPath& at) {
  boost::system::error_code inexact;
  const auto number = json.to_number<Number>(inexact);
  if (inexact || number < min || number > max) {
    const bool whole = json.is_number() && (!json.is_double() || std::trunc(json.get_double()) == json.get_double());
    at.expected(whole ? concat("from ", min, " to ", max) : "a whole number", json);
  }
  return number;
}

}  // namespace

JsonObject schema_of_type(std::string_view type, std::string_view format) {
  JsonObject schema{{"type", type}};
  if (!format.empty()) schema["format"] = format;
  return schema;
}

std::string_view read_string(const Json& json, const JsonPath& at) {
  if (!json.is_string()) at.expected("a string", json);
  return json.get_string();
}

const JsonArray& read_array(const Json& json, const JsonPath& at) {
  if (!json.is_array()) at.expected("a list", json);
  return json.get_array();
}

const JsonObject& read_object(const Json& json, const JsonPath& at) {
  if (!json.is_object()) at.expected("an object", json);
  return json.get_object();
}

std::int64_t read_integer(const Json& json, std::int64_t min, std::int64_t max, const JsonPath& at) {
  return read_whole(json, min, max, at);
}

std::uint64_t read_unsigned(const Json& json, std::uint64_t max, const JsonPath& at) {
  return read_whole<std::uint64_t>(json, 0, max, at);
}

double read_real(const Json& json, double max, const JsonPath& at) {
  if (!json.is_number()) at.expected("a number", json);
  const auto number = json.to_number<double>();
  if (!(std::abs(number) <= max)) at.fail("is too large for its field");
  return number;
}

void write_instant(JsonWriter& out, Instant instant, bool date_only, const JsonPath& at) {
  using namespace std::chrono;
  if (instant.seconds < sys_days{year{0} / 1 / 1} || instant.seconds >= sys_days{year{10'000} / 1 / 1}) {
    at.fail("is outside the years 0 to 9999");
  }
  out.string(date_only ? format_date(floor<days>(instant.seconds)) : format_instant(instant));
}

Instant read_instant(const Json& json, bool date_only, const JsonPath& at) {
  const std::string_view text = json.is_string() ? std::string_view(json.get_string()) : "";
  const std::optional<Instant> instant = parse_instant(text);
  if (!instant || (date_only && text.size() != std::string_view("YYYY-MM-DD").size())) {
    at.expected(date_only ? "a date such as 2027-01-31" : "a time such as 2027-01-31T09:30:00Z", json);
  }
  return *instant;
}

Json read_duration(const Json& json, const TimeUnit& unit, bool whole, const JsonPath& at) {
  const std::string_view text = json.is_string() ? std::string_view(json.get_string()) : "";
  const std::string_view digits = text.substr(0, text.find_last_of("0123456789") + 1);
  const auto* given = std::ranges::find(time_units, text.substr(digits.size()), &TimeUnit::symbol);
  Json count;
  try {
    count = parse_json(digits);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): refused below, by its place.
  }
  if (!count.is_number() || given == time_units.end()) at.expected("a duration such as 90s, 30m, 12h or 7d", json);
  if (given->symbol == unit.symbol) return count;
  const long double exact = count.is_int64() ? static_cast<long double>(count.get_int64()) : count.to_number<double>();
  const long double converted = exact * given->nanoseconds / unit.nanoseconds;
  // A decimal such as 4.1 is not exact in binary.
  const long double slack = count.is_double() ? std::abs(converted) * std::numeric_limits<double>::epsilon() : 0;
  const bool is_whole = std::abs(converted - std::round(converted)) <= slack;
  if (whole && !is_whole) at.expected(concat("a whole number of ", unit.symbol), json);
  if (whole && std::abs(converted) < 0x1p63L) return static_cast<std::int64_t>(std::round(converted));
  return static_cast<double>(converted);
}

std::size_t choose(std::string_view name, std::span<const std::string_view> names, std::string_view what,
                   const JsonPath& at) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    at.fail(concat("has the unknown ", what, ' ', quote(name), "; expected one of: ", join(names)));
  return static_cast<std::size_t>(found - names.begin());
}

std::string encode(const ValueType& type, const void* value) {
  JsonWriter out;
  type.write(out, value, {});
  return out.take();
}

Box decode(const ValueType& type, const Json& json, const JsonPath& at) {
  Box value = type.create();
  type.read(json, value.get(), at);
  return value;
}

std::uint16_t StateType::index_of(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &FieldType::name);
  if (found != fields.end()) return static_cast<std::uint16_t>(found - fields.begin());
  std::vector<std::string_view> names;
  std::ranges::transform(fields, std::back_inserter(names), &FieldType::name);
  throw Error(Errc::invalid_value, concat("the state has no field ", quote(name), "; its fields are: ", join(names)));
}

}  // namespace stepgraph::detail
