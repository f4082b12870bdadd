#include "connection.hpp"

namespace stepgraph::detail {

bool Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) connection_.check(code);
  return code == SQLITE_ROW;
}

std::string_view Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return bytes == nullptr ? ""
                          : std::string_view(bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column)));
}

std::optional<Time> Rows::optional_time(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL ? std::nullopt : std::optional(time(column));
}

void Rows::bind(int index, std::int64_t number) { connection_.check(sqlite3_bind_int64(statement_, index, number)); }

void Rows::bind(int index, std::string_view text) {
  connection_.check(
      sqlite3_bind_text64(statement_, index, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

Connection::Connection(const std::filesystem::path& file, const SqliteOptions& options) : file_(file.string()) {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(file_.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                   options.vfs.empty() ? nullptr : options.vfs.c_str());
  handle_.reset(handle);
  check(code);
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(options.busy_timeout).count();
  sqlite3_busy_timeout(handle, static_cast<int>(std::min<std::int64_t>(timeout, INT32_MAX)));
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

sqlite3_stmt* Connection::prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr)
    check(sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  return statement;
}

void Connection::run_script(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Connection::check(int code) const {
  if (code == SQLITE_OK) return;
  if (code == SQLITE_NOTADB) throw Error(Errc::invalid_input, concat(file_, " is not a stepgraph database"));
  if (code == SQLITE_CORRUPT) throw Error(Errc::damaged, concat(file_, " is damaged; restore it from a backup"));
  throw Error(Errc::storage, concat(file_, ": ", sqlite3_errmsg(handle_.get())));
}

}  // namespace stepgraph::detail
