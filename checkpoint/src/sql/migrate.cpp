#include <deque>
#include <stepgraph/detail/catalog.hpp>

#include "connection.hpp"

namespace stepgraph {
namespace detail {
namespace {

struct Table {
  const char* name;
  std::string_view types;  ///< Of each column: n for a number, t for text. The first column is the key.
  const char* select;
  const char* insert;
};

#define TABLE(name, key, types, values)                                                           \
  Table{name, types, "SELECT * FROM main." name " WHERE " key " > ?1 ORDER BY " key " LIMIT 256", \
        "INSERT INTO main." name " VALUES (?1, ?2, ?3, ?4, ?5" values ")"}
constexpr std::array tables{TABLE("threads", "id", "nttnttnnt", ", ?6, ?7, ?8, ?9"),
                            TABLE("records", "key", "nnntnnnttnt", ", ?6, ?7, ?8, ?9, ?10, ?11"),
                            TABLE("requests", "key", "ntnnnt", ", ?6"), TABLE("items", "address", "tnnnt", ""),
                            TABLE("entries", "number", "nttttnnt", ", ?6, ?7, ?8")};
#undef TABLE

/// Reads a table in the order of its key.
class Scan {
 public:
  using Row = std::vector<Parameter>;

  Scan(Connection& db, const Table& table) : db_(db), table_(table) {}

  /// Empty at the end. The texts last until the next call.
  std::vector<Row> next_page() {
    const std::string after = last_text_;
    const Rows rows =
        table_.types.front() == 'n' ? db_.query(table_.select, last_number_) : db_.query(table_.select, after);
    texts_.clear();
    std::vector<Row> page;
    while (rows->next()) {
      Row& row = page.emplace_back();
      for (int column = 0; const char type : table_.types) {
        row.push_back(type == 't'             ? Parameter(texts_.emplace_back(rows->view(column)))
                      : rows->is_null(column) ? Parameter(std::optional<std::int64_t>())
                                              : Parameter(rows->integer(column)));
        ++column;
      }
      table_.types.front() == 'n' ? void(last_number_ = rows->integer(0)) : void(last_text_ = rows->view(0));
    }
    return page;
  }

 private:
  Connection& db_;
  const Table& table_;
  std::int64_t last_number_ = 0;
  std::string last_text_;
  std::deque<std::string> texts_;
};

void copy_rows(Connection& from, Connection& to) {
  for (const Table& table : tables) {
    if (!Scan(to, table).next_page().empty()) throw Error(Errc::invalid_input, "the database to move to is not empty");
  }
  for (const Table& table : tables) {
    Scan source(from, table);
    for (std::vector<Scan::Row> page; !(page = source.next_page()).empty();) {
      for (const Scan::Row& row : page) to.execute(table.insert, row);
      (void)to.number("SELECT 1");  // Takes the answers, which would otherwise pile up.
    }
  }
  to.run({"SELECT 1",
          "SELECT setval(pg_get_serial_sequence('main.threads', 'id'), (SELECT max(id) FROM main.threads)),"
          " setval(pg_get_serial_sequence('main.entries', 'number'), (SELECT max(number) FROM main.entries))"});
}

RowCounts compare_rows(Connection& from, Connection& to) {
  RowCounts counts;
  for (const Table& table : tables) {
    Scan source(from, table);
    Scan copy(to, table);
    for (std::size_t rows = 1; rows > 0; counts[table.name] += rows) {
      const std::vector<Scan::Row> page = source.next_page();
      if (page != copy.next_page())
        throw Error(Errc::stale,
                    concat("the copy of the ", table.name,
                           " differs; stop all that uses either database, empty the new one and try again"));
      rows = page.size();
    }
  }
  return counts;
}

}  // namespace
}  // namespace detail

RowCounts migrate(Database& from, Database& to) {
  using detail::Catalog;
  for (const ThreadInfo& info : from.threads({.status = Status::running})) {
    if (from.is_claimed(info.thread))
      throw Error(Errc::busy,
                  concat("thread ", quote(info.thread), " is running; stop all that uses the database first"));
  }
  from.read([&](Catalog& source) {
    to.write([&](Catalog& target) { detail::copy_rows(source.connection(), target.connection()); });
  });
  RowCounts counts;
  from.read([&](Catalog& source) {
    to.read([&](Catalog& target) { counts = detail::compare_rows(source.connection(), target.connection()); });
  });
  return counts;
}

}  // namespace stepgraph
