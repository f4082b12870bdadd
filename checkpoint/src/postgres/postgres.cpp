#include "../sql/database_on.hpp"
#include "leases.hpp"
#include "schema.hpp"

namespace stepgraph::detail {
namespace {

void set_up(PostgresSession& db, const PostgresOptions& options) {
  const auto is_set_up = [&] {
    return db.number("SELECT count(*) FROM pg_catalog.pg_tables WHERE schemaname = ?1::text AND tablename = 'format'",
                     options.schema) != 0;
  };
  db.run("BEGIN ISOLATION LEVEL READ COMMITTED");
  if (!is_set_up()) {
    if (!options.create)
      throw Error(Errc::not_found, concat("there is no database in the schema ", quote(options.schema)));
    db.run("SELECT pg_advisory_xact_lock(hashtext('stepgraph ' || ?1))", options.schema);
  }
  if (!is_set_up()) {
    if (db.number("SELECT current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')") == 0)
      throw Error(Errc::invalid_input, "the PostgreSQL database must have the encoding UTF8");
    // Looked for first, since making a schema takes a right that using one does not.
    if (db.number("SELECT count(*) FROM pg_catalog.pg_namespace WHERE nspname = ?1::text", options.schema) == 0)
      db.run("CREATE SCHEMA \"main\"");
    db.run(postgres_schema);
    db.run("INSERT INTO main.format VALUES (?1)", format_version);
  }
  if (const std::int64_t format = db.number("SELECT version FROM main.format"); format > format_version) {
    throw Error(Errc::invalid_input,
                concat("the schema ", quote(options.schema), " is in format ", format,
                       ", and this stepgraph reads formats up to ", format_version, "; use a newer release"));
  }
  db.run("COMMIT");
  db.finish();
}

class PostgresServer final : public Backend {
 public:
  explicit PostgresServer(PostgresAddress address) : address_(std::move(address)) {
    writer_.persist([this] { set_up(writer_, address_.options); }, Duration{});
  }

  void read(const Access& look) override {
    const auto db = pool_.borrow();
    db->persist([&] {
      db->run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
      db->tune(false);
      look(*db);
      db->abandon();
    });
  }

  bool try_claim(const std::string& thread) override { return leases_.take(thread); }
  std::optional<std::string> claim_work(const std::string& graphs) override { return leases_.take_work(graphs); }
  void release(const std::string& thread) noexcept override { leases_.release(thread); }
  bool is_claimed(const std::string& thread) override { return leases_.is_taken(thread); }
  Rows fence(Connection& db, const std::string& thread) override { return leases_.fence(db, thread); }

 private:
  /// Each transaction first numbers itself in this process's receipt, and so holds that row until it ends. After a
  /// commit that got no answer, the next try waits for the row, and reads there whether that commit happened.
  void transact(const Access& changes) override {
    const std::int64_t serial = ++serial_;
    bool is_uncertain = false;
    writer_.persist([&] {
      writer_.run("BEGIN ISOLATION LEVEL READ COMMITTED");
      writer_.tune(true);
      if (serial == 1) writer_.run("DELETE FROM main.receipts WHERE time < now() - interval '30 days'");
      if (is_uncertain && writer_.number("INSERT INTO main.receipts VALUES (?1, 0) ON CONFLICT (writer)"
                                         " DO UPDATE SET time = now() RETURNING serial",
                                         id_) == serial)
        return commit();  // Not abandoned, since this waits for a standby that may lack the earlier commit.
      writer_.run(
          "INSERT INTO main.receipts VALUES (?1, ?2) ON CONFLICT (writer) DO UPDATE SET serial = ?2, time = now()", id_,
          serial);
      const std::uint64_t exchanges = writer_.exchanges();
      changes(writer_);
      if (writer_.exchanges() == exchanges) writer_.finish();  // The receipt must be held before the commit sets out.
      is_uncertain = true;
      commit();
    });
  }

  void commit() {
    writer_.run("COMMIT");
    writer_.finish();
  }

  PostgresAddress address_;
  std::int64_t id_ = random_start();
  std::int64_t serial_ = 0;
  PostgresSession writer_{address_, true};
  Pool<PostgresSession> pool_{[this] { return std::make_unique<PostgresSession>(address_); }};
  Leases leases_{address_, pool_};
};

}  // namespace
}  // namespace stepgraph::detail

std::shared_ptr<stepgraph::Database> stepgraph::postgres(std::string_view url, PostgresOptions options) {
  using namespace detail;
  return std::make_shared<DatabaseOn<Database>>(
      std::make_shared<PostgresServer>(PostgresAddress(url, std::move(options))));
}
