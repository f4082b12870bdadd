#include "address.hpp"

#include <libpq-fe.h>

#include <boost/algorithm/string/split.hpp>
#include <charconv>

namespace stepgraph::detail {
namespace {

void require(bool holds, const char* message) {
  if (!holds) throw Error(Errc::invalid_input, message);
}

Duration read_seconds(std::string_view text) {
  int seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  require(error == std::errc{} && end == text.data() + text.size(), "the lease must be a whole number of seconds");
  return std::chrono::seconds(seconds);
}

}  // namespace

PostgresAddress::PostgresAddress(std::string_view given, PostgresOptions defaults) : options(std::move(defaults)) {
  require(given.starts_with("postgres://") || given.starts_with("postgresql://"),
          "a PostgreSQL URL looks like postgres://user@host/database");
  // libpq would take the rest of such a password for the host or port, and quote it.
  const std::string_view rest = given.substr(given.find("//") + 2);
  require(rest.find('@') == std::string_view::npos ||
              (rest.find('@') == rest.rfind('@') && rest.find('@') < rest.find_first_of("/?")),
          "in a PostgreSQL URL's user or password, write @ as %40, / as %2F and ? as %3F");

  url = given.substr(0, given.find('?'));
  std::vector<std::string> pairs;
  if (url.size() < given.size()) boost::split(pairs, given.substr(url.size() + 1), [](char c) { return c == '&'; });
  for (char separator = '?'; const std::string& pair : pairs) {
    const std::string value = pair.substr(pair.find('=') + 1);
    if (pair.starts_with("schema=")) {
      options.schema = value;
    } else if (pair.starts_with("lease=")) {
      options.lease = read_seconds(value);
    } else if (!pair.empty()) {
      url += std::exchange(separator, '&') + pair;
    }
  }
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(PQconninfoParse(url.c_str(), nullptr),
                                                                            PQconninfoFree);
  require(parsed != nullptr, "the PostgreSQL URL is malformed, or has a parameter that libpq does not know");
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  require(!options.schema.empty() && options.schema.size() <= 63 && std::ranges::all_of(options.schema, is_plain),
          "a schema's name is up to 63 letters, digits, _ and -");
  require(options.lease >= std::chrono::seconds(1) && options.lease <= std::chrono::hours(24),
          "the lease must be from a second to a day");
}

}  // namespace stepgraph::detail
