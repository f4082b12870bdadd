#pragma once

#include <sqlite3.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace stepgraph::detail {

/// A user's own SQLite database. Every failure is a `std::runtime_error` in SQLite's words.
class SqliteHandle {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  SqliteHandle(const std::string& file, int flags) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
    handle_.reset(opened);
    check(code);
  }

  [[nodiscard]] sqlite3* get() const { return handle_.get(); }

  /// Null if `sql` holds no statement. `rest` gets what follows the first.
  [[nodiscard]] Statement prepare(const char* sql, std::initializer_list<std::string_view> texts = {},
                                  const char** rest = nullptr) const {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(get(), sql, -1, &prepared, rest));
    Statement statement(prepared, sqlite3_finalize);
    for (int index = 1; const std::string_view text : texts)
      check(sqlite3_bind_text64(prepared, index++, text.data(), text.size(), SQLITE_TRANSIENT,
                                SQLITE_UTF8));  // NOLINT(performance-no-int-to-ptr)
    return statement;
  }

  /// Returns false at the end.
  bool step(const Statement& statement) const {  // NOLINT(modernize-use-nodiscard)
    const int code = sqlite3_step(statement.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) check(code);
    return code == SQLITE_ROW;
  }

  [[nodiscard]] static std::string text(const Statement& statement, int column) {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column));
    return bytes == nullptr ? "" : bytes;
  }

 private:
  void check(int code) const {
    if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

}  // namespace stepgraph::detail
