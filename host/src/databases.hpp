#pragma once

#include <stepgraph/database.hpp>

namespace stepgraph::host {

/// Whether it is meant for PostgreSQL, even if misspelt, and so must not become the name of a file.
[[nodiscard]] bool is_url(std::string_view location);
/// Opens the SQLite file or PostgreSQL URL. Throws `Errc::not_found` if there is none and `create` is false.
[[nodiscard]] std::shared_ptr<Database> open_database(const std::string& location, bool create);
/// The location as it may be shown.
[[nodiscard]] std::string without_password(const std::string& location);

}  // namespace stepgraph::host
