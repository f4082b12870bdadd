#pragma once

#include "database.hpp"

namespace stepgraph::detail {

class SqliteStore final : public Store {
 public:
  SqliteStore(std::shared_ptr<Database> database, Clock clock)
      : Store(std::move(clock)), database_(std::move(database)) {}

 private:
  void write(const Row& row) override {
    database_->write([&](Connection& db) {
      db.run("DELETE FROM items WHERE expires_at <= ?", row.updated_at);
      db.run(
          "INSERT INTO items VALUES (?1, ?2, ?2, ?3, ?4)"
          " ON CONFLICT (address) DO UPDATE SET updated_at = ?2, expires_at = ?3, value = ?4",
          row.address, row.updated_at, row.expires_at, row.value);
    });
  }

  void remove(const std::string& address) override {
    database_->write([&](Connection& db) { db.run("DELETE FROM items WHERE address = ?", address); });
  }

  void scan(const std::string& first, const std::string& last, const std::function<bool(const Row&)>& visit) override {
    database_->read([&](Connection& db) {
      Rows rows = db.query(
          "SELECT address, value, created_at, updated_at, expires_at FROM items WHERE address BETWEEN ? AND ? ORDER BY "
          "address",
          first, last);
      while (rows.next()) {
        if (!visit({std::string(rows.text(0)), std::string(rows.text(1)), rows.time(2), rows.time(3),
                    rows.optional_time(4)}))
          break;
      }
    });
  }

  std::shared_ptr<Database> database_;
};

}  // namespace stepgraph::detail
