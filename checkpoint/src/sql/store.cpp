#include "backend.hpp"

namespace stepgraph::detail {
namespace {

class SqlStore final : public Store {
 public:
  SqlStore(std::shared_ptr<Backend> backend, Clock clock) : Store(std::move(clock)), backend_(std::move(backend)) {}

 private:
  void write(const Row& row) override {
    backend_->write([&](Connection& db) {
      db.run("DELETE FROM main.items WHERE expires_at <= ?1", row.updated_at);
      db.run(
          "INSERT INTO main.items VALUES (?1, ?2, ?3, ?4, ?5)"
          " ON CONFLICT (address) DO UPDATE SET updated_at = ?3, expires_at = ?4, value = ?5",
          row.address, row.created_at, row.updated_at, row.expires_at, row.value);
    });
  }

  void remove(const std::string& address) override {
    backend_->write([&](Connection& db) { db.run("DELETE FROM main.items WHERE address = ?1", address); });
  }

  void scan(const std::string& first, const std::string& last, const std::function<bool(const Row&)>& visit) override {
    constexpr std::int64_t page = 64;
    std::string visited;
    backend_->read([&](Connection& db) {
      for (std::int64_t count = page; count == page;) {
        const std::string after = visited;
        const Rows rows = db.query(
            "SELECT address, value, created_at, updated_at, expires_at FROM main.items"
            " WHERE address BETWEEN ?1 AND ?2 AND address != ?3 ORDER BY address LIMIT ?4",
            after.empty() ? first : after, last, after, page);
        for (count = 0; rows->next(); ++count) {
          visited = rows->text(0);
          if (!visit({visited, rows->text(1), rows->time(2), rows->time(3),
                      rows->is_null(4) ? std::nullopt : std::optional(rows->time(4))}))
            return;
        }
      }
    });
  }

  std::shared_ptr<Backend> backend_;
};

}  // namespace

std::shared_ptr<Store> store_on(std::shared_ptr<Backend> backend, Clock clock) {
  return std::make_shared<SqlStore>(std::move(backend), std::move(clock));
}

}  // namespace stepgraph::detail
