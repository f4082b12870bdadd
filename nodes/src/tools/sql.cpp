#include <stepgraph/tools.hpp>

#include "sqlite_handle.hpp"

namespace stepgraph {
namespace {

using detail::SqliteHandle;
using std::chrono::steady_clock;

/// Small, since nothing interrupts one call of a SQL function, and some take the square of their arguments' size.
constexpr int max_value_bytes = 256 << 10;
constexpr std::size_t max_result_bytes = 1U << 20U;
constexpr int max_columns = 200;

int only_reads(void* /*nothing*/, int action, const char* name, const char* /*detail*/, const char* /*schema*/,
               const char* /*trigger*/) {
  const auto names = [&](const char* allowed) { return sqlite3_stricmp(name, allowed) == 0; };
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
    case SQLITE_RECURSIVE: return SQLITE_OK;
    // Opening a virtual table, such as json_each, asks for this and writes nothing.
    case SQLITE_UPDATE: return names("sqlite_master") ? SQLITE_OK : SQLITE_DENY;
    // FTS5 reads the data version.
    case SQLITE_PRAGMA: return names("data_version") || names("table_info") ? SQLITE_OK : SQLITE_DENY;
    default: return SQLITE_DENY;
  }
}

Json read_cell(const SqliteHandle::Statement& row, int column) {
  switch (sqlite3_column_type(row.get(), column)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return std::int64_t{sqlite3_column_int64(row.get(), column)};
    case SQLITE_BLOB: return Json(concat('[', sqlite3_column_bytes(row.get(), column), " bytes]"));
    case SQLITE_FLOAT:
      if (const double number = sqlite3_column_double(row.get(), column); std::isfinite(number)) return number;
      break;
    default: break;
  }
  return Json(valid_utf8(SqliteHandle::text(row, column)));
}

struct Query {
  std::string sql;
};
BOOST_DESCRIBE_STRUCT(Query, (), (sql))

}  // namespace

Json query_sql(const std::filesystem::path& database, const std::string& sql, SqlLimits limits,
               const std::stop_token& stop) {
  const SqliteHandle db(std::filesystem::absolute(database), SQLITE_OPEN_READONLY);
  sqlite3_busy_timeout(db.get(), 5000);
  sqlite3_limit(db.get(), SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(db.get(), SQLITE_LIMIT_LENGTH, max_value_bytes);
  sqlite3_db_config(db.get(), SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
  sqlite3_db_config(db.get(), SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
  sqlite3_set_authorizer(db.get(), only_reads, nullptr);
  std::function<bool()> is_over = [&, deadline = steady_clock::now() + limits.timeout] {
    return stop.stop_requested() || steady_clock::now() > deadline;
  };
  sqlite3_progress_handler(
      db.get(), 100, [](void* test) { return (*static_cast<std::function<bool()>*>(test))() ? 1 : 0; }, &is_over);

  const char* rest = nullptr;
  const SqliteHandle::Statement statement = db.prepare(sql.c_str(), {}, &rest);
  if (!statement || sqlite3_stmt_readonly(statement.get()) == 0 || db.prepare(rest))
    throw std::runtime_error("only one SELECT statement is allowed");
  // SQLite's own limit on columns would refuse a whole database for one wide table.
  if (sqlite3_column_count(statement.get()) > max_columns)
    throw std::runtime_error(concat("a result may have at most ", max_columns, " columns; select fewer"));
  JsonArray columns;
  for (int column = 0; column < sqlite3_column_count(statement.get()); ++column)
    columns.emplace_back(valid_utf8(sqlite3_column_name(statement.get(), column)));
  JsonArray rows;
  bool is_truncated = false;
  for (std::size_t bytes = 0; !is_truncated && db.step(statement);) {
    JsonArray row;
    for (int column = 0; column < std::ssize(columns); ++column)
      bytes += dump_json(row.emplace_back(read_cell(statement, column))).size();
    is_truncated = rows.size() == limits.rows || bytes > max_result_bytes;
    if (!is_truncated) rows.push_back(std::move(row));
  }
  return JsonObject{{"columns", std::move(columns)}, {"rows", std::move(rows)}, {"truncated", is_truncated}};
}

Tool sql_tool(std::filesystem::path database, SqlLimits limits) {
  const auto query = [database = std::move(database), limits](const Query& given, Context& context) {
    return query_sql(database, given.sql, limits, context.stop_token());
  };
  return tool("query_sql", "Runs one SELECT on a SQLite database. `SELECT sql FROM sqlite_schema` shows its tables",
              query, {.safe_to_repeat = true});
}

}  // namespace stepgraph
