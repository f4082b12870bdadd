#pragma once

#include <random>
#include <stepgraph/postgres.hpp>
#include <stepgraph/sqlite.hpp>

#include "temp_dir.hpp"

namespace testing {

/// The server of scripts/with-postgres. Empty outside it.
inline std::string postgres_server() {
  const char* url = std::getenv("STEPGRAPH_TEST_POSTGRES");  // NOLINT(concurrency-mt-unsafe)
  return url != nullptr ? url : "";
}

/// A new database: a schema under scripts/with-postgres, and otherwise a SQLite file.
struct TestDatabase {
  [[nodiscard]] std::string url() const { return postgres_server() + "?schema=" + schema; }
  [[nodiscard]] std::shared_ptr<stepgraph::Database> open() const {
#ifdef STEPGRAPH_POSTGRES
    if (!postgres_server().empty()) return stepgraph::postgres(url());
#endif
    return stepgraph::sqlite(folder / "test.db");
  }

  TempDir folder;
  std::string schema = stepgraph::concat("test_", std::random_device()(), std::random_device()());
};

}  // namespace testing
