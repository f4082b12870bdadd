#include "arguments.hpp"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <stepgraph/detail/typed_text.hpp>

namespace stepgraph::host {
namespace {

namespace po = boost::program_options;

/// The number at the front of `text`, and what follows it.
std::optional<std::pair<std::size_t, std::string_view>> leading_number(std::string_view text) {
  std::size_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  return std::pair(number, text.substr(static_cast<std::size_t>(rest - text.data())));
}

}  // namespace

void bad_usage(const std::string& message) { throw Error(Errc::invalid_input, message); }

Arguments::Arguments(const std::vector<std::string>& tokens, const std::vector<Flag>& flags, bool tolerant) {
  po::options_description described;
  std::vector<std::string> names;
  for (const Flag& flag : flags) {
    po::value_semantic* value = flag.takes == Flag::Takes::nothing ? po::bool_switch()
                                : flag.takes == Flag::Takes::truth
                                    ? static_cast<po::value_semantic*>(po::value<std::string>()->implicit_value("true"))
                                    : po::value<std::string>();
    described.add_options()(flag.name.c_str(), value);
    names.push_back("--" + flag.name);
  }
  namespace style = po::command_line_style;
  po::command_line_parser parser(tokens);
  parser.options(described).style(style::allow_long | style::long_allow_adjacent | style::long_allow_next);
  if (tolerant) parser.allow_unregistered();
  try {
    for (const po::option& option : parser.run().options) {
      if (option.position_key >= 0) {
        words_.push_back(option.value.front());
      } else if (!option.unregistered) {
        const bool repeats = std::ranges::find(flags, option.string_key, &Flag::name)->takes == Flag::Takes::values;
        if (has(option.string_key) && !repeats) bad_usage(concat("--", option.string_key, " is given twice"));
        given_[option.string_key].push_back(option.value.empty() ? "true" : option.value.front());
      }
    }
  } catch (const po::unknown_option& error) {
    bad_usage(concat("unknown flag ", error.get_option_name(), "; this command takes ", join(names)));
  } catch (const po::error& error) {
    bad_usage(error.what());
  }
}

std::vector<std::string> Arguments::all(const std::string& flag) const {
  return has(flag) ? given_.at(flag) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& flag) const {
  return has(flag) ? std::optional(given_.at(flag).front()) : std::nullopt;
}

std::optional<std::size_t> Arguments::count(const std::string& flag) const {
  const std::optional<std::string> given = text(flag);
  if (!given) return std::nullopt;
  const auto parsed = leading_number(*given);
  if (!parsed || !parsed->second.empty() || parsed->first > INT64_MAX)
    bad_usage(concat("--", flag, " must be a whole number, not ", quote(*given)));
  return parsed->first;
}

std::optional<JsonObject> Arguments::object(const std::string& flag) const {
  const std::optional<std::string> given = text(flag);
  if (!given) return std::nullopt;
  Json json;
  try {
    json = parse_json(given->starts_with('@') ? read_text_file(given->substr(1)) : *given);
  } catch (const Error& error) {
    bad_usage(concat("--", flag, ": ", error.what()));
  }
  if (!json.is_object()) bad_usage(concat("--", flag, " must be a JSON object"));
  return std::move(json.get_object());
}

std::optional<Duration> Arguments::duration(const std::string& flag) const {
  using namespace std::chrono;
  const std::optional<std::string> given = text(flag);
  if (!given) return std::nullopt;
  const std::map<std::string_view, seconds> units{{"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}};
  const auto parsed = leading_number(*given);
  if (!parsed || !units.contains(parsed->second) || parsed->first > 10'000'000) {
    bad_usage(concat("--", flag, " must be a number and a unit, such as 90s, 30m, 12h or 7d, not ", quote(*given)));
  }
  return static_cast<std::int64_t>(parsed->first) * units.at(parsed->second);
}

}  // namespace stepgraph::host
