#pragma once

#include <stepgraph/database.hpp>

namespace stepgraph {

struct PostgresOptions {
  /// Holds all the tables, whatever the search path. `?schema=NAME` in the URL wins.
  std::string schema = "stepgraph";
  /// How long the threads of a dead or frozen process stay claimed. `?lease=SECONDS` in the URL wins.
  Duration lease = std::chrono::seconds(30);
  /// How long a call waits for a server that has gone away, before it fails with `Errc::storage`.
  Duration patience = std::chrono::seconds(60);
  /// Otherwise a schema without the tables is `Errc::not_found`.
  bool create = true;
};

/// Opens a database by a libpq URL: `postgres://user@host/name`. No error shows its password.
/// Throws `Errc::storage` if the server cannot be reached, and `Errc::invalid_input` for a newer format.
[[nodiscard]] std::shared_ptr<Database> postgres(std::string_view url, PostgresOptions options = {});

}  // namespace stepgraph
