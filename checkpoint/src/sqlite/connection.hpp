#pragma once

#include <sqlite3.h>

#include <stepgraph/sqlite.hpp>
#include <unordered_map>

#include "../sql/connection.hpp"

namespace stepgraph::detail {

/// Every failure is an `Error` that names the file.
class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::filesystem::path& file, const SqliteOptions& options);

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

 private:
  /// Prepared once, and found again by the address of its text.
  class Statement final : public Cursor {
   public:
    Statement(const SqliteConnection& connection, const char* sql);

    void bind(std::span<const Parameter> parameters);
    bool next() override;
    [[nodiscard]] bool is_null(int column) const override {
      return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
    }
    [[nodiscard]] std::int64_t integer(int column) const override {
      return sqlite3_column_int64(handle_.get(), column);
    }
    [[nodiscard]] std::string_view view(int column) const override;

   private:
    void close() override { sqlite3_reset(handle_.get()); }

    const SqliteConnection& connection_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
  };

  Rows open(Sql sql, std::span<const Parameter> parameters) override;
  void execute(Sql sql, std::span<const Parameter> parameters) override { open(sql, parameters)->next(); }
  void check(int code) const;

  std::string file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace stepgraph::detail
