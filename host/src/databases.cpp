#include "databases.hpp"

#include <boost/url.hpp>
#include <stepgraph/postgres.hpp>
#include <stepgraph/sqlite.hpp>

#include "arguments.hpp"

namespace stepgraph::host {

bool is_url(std::string_view location) {
  constexpr std::array marks{"://", "postgres:", "postgresql:", "host=", "dbname=", "password="};
  return std::ranges::any_of(marks, [&](const char* mark) { return location.find(mark) != std::string_view::npos; });
}

std::shared_ptr<Database> open_database(const std::string& location, bool create) {
  if (!is_url(location)) return sqlite(location, {.create = create});
#ifdef STEPGRAPH_POSTGRES
  return postgres(location, {.create = create});
#else
  bad_usage("this program was built without libpq, so its database must be a SQLite file");
#endif
}

std::string without_password(const std::string& location) {
  if (!is_url(location)) return location;
  const auto parsed = boost::urls::parse_uri(location);
  if (!parsed || parsed->has_fragment()) return "postgres://...";
  boost::urls::url url = *parsed;
  url.remove_password();
  for (const char* secret : {"password", "sslpassword"}) url.params().erase(secret);
  return url.buffer();
}

}  // namespace stepgraph::host
