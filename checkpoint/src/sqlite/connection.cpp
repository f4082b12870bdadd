#include "connection.hpp"

namespace stepgraph::detail {

SqliteConnection::Statement::Statement(const SqliteConnection& connection, const char* sql) : connection_(connection) {
  sqlite3_stmt* prepared = nullptr;
  connection.check(sqlite3_prepare_v3(connection.handle(), sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
  handle_.reset(prepared);
}

void SqliteConnection::Statement::bind(std::span<const Parameter> parameters) {
  for (int index = 1; const Parameter& parameter : parameters) {
    if (const auto* text = std::get_if<std::string_view>(&parameter.value)) {
      connection_.check(sqlite3_bind_text64(handle_.get(), index, text->empty() ? "" : text->data(), text->size(),
                                            SQLITE_STATIC, SQLITE_UTF8));
    } else if (const auto* number = std::get_if<std::int64_t>(&parameter.value)) {
      connection_.check(sqlite3_bind_int64(handle_.get(), index, *number));
    } else {
      connection_.check(sqlite3_bind_null(handle_.get(), index));
    }
    ++index;
  }
}

bool SqliteConnection::Statement::next() {
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.check(code);
  return code == SQLITE_ROW;
}

std::string_view SqliteConnection::Statement::view(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return bytes == nullptr
             ? ""
             : std::string_view(bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column)));
}

SqliteConnection::SqliteConnection(const std::filesystem::path& file, const SqliteOptions& options)
    : file_(file.string()) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file_.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                   options.vfs.empty() ? nullptr : options.vfs.c_str());
  handle_.reset(handle);
  check(code);
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(options.busy_timeout).count();
  sqlite3_busy_timeout(handle, static_cast<int>(std::min<std::int64_t>(timeout, INT32_MAX)));
}

Rows SqliteConnection::open(Sql sql, std::span<const Parameter> parameters) {
  Statement& statement = statements_.try_emplace(sql.sqlite, *this, sql.sqlite).first->second;
  statement.bind(parameters);
  return Rows(&statement);
}

void SqliteConnection::run_script(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void SqliteConnection::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_NOTADB) throw Error(Errc::invalid_input, concat(file_, " is not a stepgraph database"));
  if (code == SQLITE_CORRUPT) throw Error(Errc::damaged, concat(file_, " is damaged; restore it from a backup"));
  throw Error(Errc::storage, concat(file_, ": ", sqlite3_errmsg(handle_.get())));
}

}  // namespace stepgraph::detail
