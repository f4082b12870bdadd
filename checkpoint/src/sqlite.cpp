#include "sqlite_store.hpp"
#include "tables.hpp"

namespace stepgraph {
namespace {

using namespace detail;

class Sqlite final : public SqliteCheckpointer {
 public:
  explicit Sqlite(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  Claim try_claim(const std::string& thread) override {
    if (!database_->locks().try_claim(thread)) return nullptr;
    return {this, [database = database_, thread](void* /*this*/) { database->locks().release(thread); }};
  }

  bool is_claimed(const std::string& thread) override { return database_->locks().is_claimed(thread); }

  void commit(const Commit& commit) override {
    const EncodedCommit encoded(commit);
    database_->write([&](Connection& db) { ThreadRows(db, commit.thread).commit(encoded); });
  }

  std::optional<StoredThread> load(const std::string& thread) override {
    return read([&](Connection& db) {
      ThreadRows rows(db, thread);
      return rows.exists() ? std::optional(rows.load()) : std::nullopt;
    });
  }

  std::vector<Record> lineage(const std::string& thread, CheckpointId checkpoint) override {
    return read([&](Connection& db) { return ThreadRows(db, thread).lineage(checkpoint); });
  }

  std::vector<Record> records(const std::string& thread, Page page, bool checkpoints_only) override {
    return read([&](Connection& db) { return ThreadRows(db, thread).records(page, checkpoints_only); });
  }

  std::vector<ThreadInfo> threads(const ThreadQuery& query) override {
    return read([&](Connection& db) { return select_threads(db, query); });
  }

  std::vector<Request> requests(const RequestQuery& query) override {
    return read([&](Connection& db) { return select_requests(db, query); });
  }

  void erase(std::span<const std::string> threads) override {
    database_->write([&](Connection& db) {
      for (const std::string& thread : threads) ThreadRows(db, thread).erase();
    });
  }

  std::shared_ptr<Store> store(Clock clock) override {
    return std::make_shared<SqliteStore>(database_, std::move(clock));
  }
  void backup(const std::filesystem::path& destination) override { database_->backup(destination); }

 private:
  template <class Look>
  std::invoke_result_t<Look, Connection&> read(const Look& look) {
    std::invoke_result_t<Look, Connection&> found;
    database_->read([&](Connection& db) { found = look(db); });
    return found;
  }

  std::shared_ptr<Database> database_;
};

}  // namespace

std::shared_ptr<SqliteCheckpointer> sqlite(const std::filesystem::path& file, const SqliteOptions& options) {
  return std::make_shared<Sqlite>(std::make_shared<Database>(file, options));
}

}  // namespace stepgraph
