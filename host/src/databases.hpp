#pragma once

#include <stepgraph/database.hpp>

namespace stepgraph::host {

[[nodiscard]] inline bool is_url(std::string_view location) { return location.find("://") != std::string_view::npos; }
/// Opens the SQLite file or PostgreSQL URL. Throws `Errc::not_found` if there is none and `create` is false.
[[nodiscard]] std::shared_ptr<Database> open_database(const std::string& location, bool create);
/// The location as it may be shown.
[[nodiscard]] std::string without_password(const std::string& location);

}  // namespace stepgraph::host
