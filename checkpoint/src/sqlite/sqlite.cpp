#include <fcntl.h>
#include <unistd.h>

#include "../sql/database_on.hpp"
#include "../sql/pool.hpp"
#include "connection.hpp"
#include "lock_file.hpp"
#include "schema.hpp"

namespace stepgraph::detail {
namespace {

namespace fs = std::filesystem;

/// The file's real path, so that every process finds the same lock file.
fs::path locate(const fs::path& file, bool create) {
  std::error_code error;
  if (create && !fs::exists(file, error)) create_private_file(fs::weakly_canonical(file, error));
  fs::path real = fs::canonical(file, error);
  if (error) throw Error(Errc::not_found, concat("there is no database at ", file.string(), ": ", error.message()));
  if (!fs::is_regular_file(real))
    throw Error(Errc::invalid_input, concat(file.string(), " is not a stepgraph database"));
  return real;
}

/// Returns false for an empty database, and throws for one that is neither that nor ours.
bool has_our_schema(SqliteConnection& connection, const fs::path& file) {
  const Rows header = connection.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, "
      "pragma_user_version");
  header->next();
  // SQLite takes a file of one byte for an empty database.
  if (header->integer(0) == 0 && header->integer(2) == 0 && fs::file_size(file) != 1) return false;
  if (header->integer(0) != application_id)
    throw Error(Errc::invalid_input, concat(file.string(), " is not a stepgraph database"));
  if (header->integer(1) > format_version) {
    throw Error(Errc::invalid_input,
                concat(file.string(), " is in format ", header->integer(1), ", and this stepgraph reads formats up to ",
                       format_version, "; use a newer release"));
  }
  return true;
}

/// A connection that runs no WAL checkpoint when it closes, since that needs the lock.
std::unique_ptr<SqliteConnection> connect(const fs::path& file, const SqliteOptions& options) {
  auto connection = std::make_unique<SqliteConnection>(file, options);
  sqlite3_db_config(connection->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return connection;
}

void sync_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = file >= 0 && fsync(file) == 0;
  const int cause = errno;
  close(file);
  if (!synced)
    throw Error(Errc::storage, concat("cannot sync ", path.string(), ": ", std::generic_category().message(cause)));
}

/// An open database: one connection that writes and a few that read.
class SqliteFile final : public Backend {
 public:
  SqliteFile(const fs::path& file, const SqliteOptions& options);
  SqliteFile(const SqliteFile&) = delete;
  SqliteFile& operator=(const SqliteFile&) = delete;
  ~SqliteFile() override;

  void read(const Access& look) override {
    const auto reader = readers_.borrow();
    reader->transaction("BEGIN", [&] { look(*reader); });
  }

  bool try_claim(const std::string& thread) override { return locks_->try_claim(thread); }
  void release(const std::string& thread) noexcept override { locks_->release(thread); }
  bool is_claimed(const std::string& thread) override { return locks_->is_claimed(thread); }
  std::optional<std::string> claim_work(const std::string& graphs) override;
  void backup(const fs::path& destination) const;

 private:
  void transact(const Access& changes) override {
    const std::lock_guard lock(*locks_);
    writer_->transaction("BEGIN IMMEDIATE", [&] { changes(*writer_); });
  }

  fs::path file_;
  SqliteOptions options_;
  std::unique_ptr<LockFile> locks_;
  std::unique_ptr<SqliteConnection> writer_;
  Pool<SqliteConnection> readers_;
};

SqliteFile::SqliteFile(const fs::path& file, const SqliteOptions& options)
    : file_(locate(file, options.create)), options_(options), readers_([this] { return connect(file_, options_); }) {
  const bool is_new = !has_our_schema(*readers_.borrow(), file_);
  locks_ = std::make_unique<LockFile>(file_, options.busy_timeout);
  writer_ = connect(file_, options);
  writer_->run(options.durability == Durability::full ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  // One huge commit would otherwise leave the log at its size for good.
  writer_->run("PRAGMA journal_size_limit = 67108864");
  if (!is_new && writer_->number("SELECT journal_mode = 'wal' FROM pragma_journal_mode") != 0) return;

  const std::lock_guard lock(*locks_);
  // A commit rewrites every page that it touches, and most rows are small.
  writer_->run("PRAGMA page_size = 1024");
  writer_->run("PRAGMA journal_mode = WAL");
  writer_->transaction("BEGIN IMMEDIATE", [&] {
    if (has_our_schema(*writer_, file_)) return;
    writer_->run_script(
        concat(schema, "PRAGMA application_id = ", application_id, "; PRAGMA user_version = ", format_version));
  });
}

SqliteFile::~SqliteFile() {
  readers_.close_all();
  try {
    const std::lock_guard lock(*locks_);
    sqlite3_db_config(writer_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    writer_.reset();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The log stays beside the file, for the next user to fold in.
  }
}

std::optional<std::string> SqliteFile::claim_work(const std::string& graphs) {
  const auto reader = readers_.borrow();
  const Rows rows = reader->query(
      "SELECT thread FROM entries INDEXED BY waiting_entries"
      " WHERE work != '' AND work IN (SELECT value FROM json_each(?1)) ORDER BY number",
      graphs);
  while (rows->next()) {
    if (try_claim(rows->text(0))) return rows->text(0);
  }
  return std::nullopt;
}

void SqliteFile::backup(const fs::path& destination) const {
  const fs::path target = fs::absolute(destination);
  if (fs::exists(target))
    throw Error(Errc::invalid_input, concat(destination.string(), " exists already; name a new file"));
  // Under another name until it is whole, so that a crash never leaves what looks like a backup.
  const std::string partial = concat(target.string(), ".partial-", getpid());
  create_private_file(partial);
  try {
    connect(file_, options_)->run("VACUUM INTO ?1", partial);
    sync_to_disk(partial);
    fs::rename(partial, target);
  } catch (...) {
    fs::remove(partial);
    throw;
  }
  sync_to_disk(target.parent_path());
}

class Sqlite final : public DatabaseOn<SqliteDatabase> {
 public:
  explicit Sqlite(const std::shared_ptr<SqliteFile>& file) : DatabaseOn(file), file_(*file) {}
  void backup(const fs::path& destination) override { file_.backup(destination); }

 private:
  const SqliteFile& file_;
};

}  // namespace
}  // namespace stepgraph::detail

std::shared_ptr<stepgraph::SqliteDatabase> stepgraph::sqlite(const std::filesystem::path& file,
                                                             const SqliteOptions& options) {
  return std::make_shared<detail::Sqlite>(std::make_shared<detail::SqliteFile>(file, options));
}
