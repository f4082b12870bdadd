#pragma once

#include <sqlite3.h>

#include <stepgraph/sqlite.hpp>
#include <unordered_map>

namespace stepgraph::detail {

class Connection;

/// A prepared statement with its parameters bound, ready to be stepped through. Text parameters are not copied.
class Rows {
 public:
  Rows(const Connection& connection, sqlite3_stmt* statement) : connection_(connection), statement_(statement) {}
  Rows(Rows&& other) noexcept : connection_(other.connection_), statement_(std::exchange(other.statement_, nullptr)) {}
  ~Rows() { sqlite3_reset(statement_); }

  bool next();
  [[nodiscard]] std::int64_t integer(int column) const { return sqlite3_column_int64(statement_, column); }
  [[nodiscard]] std::string_view text(int column) const;
  [[nodiscard]] Time time(int column) const { return Time(Duration(integer(column))); }
  [[nodiscard]] std::optional<Time> optional_time(int column) const;

  void bind(int index, std::int64_t number);
  void bind(int index, std::string_view text);
  void bind(int index, Time time) { bind(index, time.time_since_epoch().count()); }
  template <class T>
  void bind(int index, const std::optional<T>& value) {
    if (value) return bind(index, *value);
    sqlite3_bind_null(statement_, index);
  }

 private:
  const Connection& connection_;
  sqlite3_stmt* statement_;
};

/// One SQLite connection, for one thread at a time. Every failure is an `Error` that names the file.
class Connection {
 public:
  Connection(const std::filesystem::path& file, const SqliteOptions& options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// `sql` must be a literal: it is prepared once, and found again by its address.
  template <class... Parameters>
  [[nodiscard]] Rows query(const char* sql, const Parameters&... parameters) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, parameters), ...);
    return rows;
  }
  template <class... Parameters>
  void run(const char* sql, const Parameters&... parameters) {
    query(sql, parameters...).next();
  }
  /// The first column of the first row, or 0 if there is no row.
  template <class... Parameters>
  [[nodiscard]] std::int64_t number(const char* sql, const Parameters&... parameters) {
    Rows rows = query(sql, parameters...);
    return rows.next() ? rows.integer(0) : 0;
  }
  void run_script(const std::string& sql);

  /// Runs `body` between `begin` and COMMIT, and rolls back if anything throws.
  template <class Body>
  void transaction(const char* begin, const Body& body) {
    run(begin);
    try {
      body();
      run("COMMIT");
    } catch (...) {
      if (sqlite3_get_autocommit(handle_.get()) == 0)
        sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  void check(int code) const;

 private:
  sqlite3_stmt* prepare(const char* sql);

  std::string file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace stepgraph::detail
