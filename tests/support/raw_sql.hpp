#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <stdexcept>

namespace testing {

/// Runs SQL on a database as another tool would, and returns the first value of its last row.
inline std::string sql(const std::filesystem::path& file, const std::string& statements) {
  sqlite3* db = nullptr;
  sqlite3_open(file.c_str(), &db);
  std::string value;
  const auto keep = [](void* out, int, char** row, char**) {
    return *static_cast<std::string*>(out) = row[0] != nullptr ? row[0] : "", 0;
  };
  const bool failed = sqlite3_exec(db, statements.c_str(), keep, &value, nullptr) != SQLITE_OK;
  if (failed) value = sqlite3_errmsg(db);
  sqlite3_close(db);
  return failed ? throw std::runtime_error(value) : value;
}

}  // namespace testing
