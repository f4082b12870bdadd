#include "database.hpp"

#include <fcntl.h>
#include <unistd.h>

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
bool has_our_schema(Connection& connection, const fs::path& file) {
  Rows header = connection.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, "
      "pragma_user_version");
  header.next();
  // SQLite takes a file of one byte for an empty database.
  if (header.integer(0) == 0 && header.integer(2) == 0 && fs::file_size(file) != 1) return false;
  if (header.integer(0) != application_id)
    throw Error(Errc::invalid_input, concat(file.string(), " is not a stepgraph database"));
  if (header.integer(1) > format_version) {
    throw Error(Errc::invalid_input,
                concat(file.string(), " is in format ", header.integer(1), ", and this stepgraph reads formats up to ",
                       format_version, "; use a newer release"));
  }
  return true;
}

/// Only the writer may run a WAL checkpoint, because only it takes the lock.
std::unique_ptr<Connection> open_reader(const fs::path& file, const SqliteOptions& options) {
  auto connection = std::make_unique<Connection>(file, options);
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

}  // namespace

Database::Database(const fs::path& file, const SqliteOptions& options)
    : file_(locate(file, options.create)), options_(options), reader_(open_reader(file_, options)) {
  const bool is_new = !has_our_schema(*reader_, file_);
  locks_ = std::make_unique<LockFile>(file_, options.busy_timeout);
  writer_ = open_reader(file_, options);
  writer_->run(options.durability == Durability::full ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  // One huge commit would otherwise leave the log at its size for good.
  writer_->run("PRAGMA journal_size_limit = 67108864");
  if (!is_new && writer_->number("SELECT journal_mode = 'wal' FROM pragma_journal_mode") != 0) return;

  const std::lock_guard lock(*locks_);
  writer_->run("PRAGMA journal_mode = WAL");
  writer_->transaction("BEGIN IMMEDIATE", [&] {
    if (has_our_schema(*writer_, file_)) return;
    writer_->run_script(
        concat(schema, "PRAGMA application_id = ", application_id, "; PRAGMA user_version = ", format_version));
  });
}

Database::~Database() {
  reader_.reset();
  try {
    const std::lock_guard lock(*locks_);
    sqlite3_db_config(writer_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    writer_.reset();
  } catch (
      const Error&) {  // NOLINT(bugprone-empty-catch): the log stays beside the file, for the next user to fold in.
  }
}

void Database::write(const Access& change) {
  Writer self{change};
  std::unique_lock lock(queueing_);
  queue_.push_back(&self);
  if (std::exchange(committing_, true)) self.woken.wait(lock, [&] { return self.done || self.leads; });
  if (!self.done) {
    const std::vector<Writer*> group = std::exchange(queue_, {});
    lock.unlock();
    commit_together(group);
    lock.lock();
    committing_ = !queue_.empty();
    if (committing_) {
      queue_.front()->leads = true;
      queue_.front()->woken.notify_one();
    }
    for (Writer* writer : group) {
      writer->done = true;
      writer->woken.notify_one();
    }
  }
  if (self.error) std::rethrow_exception(self.error);
}

void Database::commit_together(const std::vector<Writer*>& group) {
  try {
    const std::lock_guard lock(*locks_);
    writer_->transaction("BEGIN IMMEDIATE", [&] {
      for (Writer* writer : group) {
        try {
          writer->change(*writer_);
        } catch (const Error& error) {
          if (error.code() != Errc::stale && error.code() != Errc::invalid_input) throw;
          writer->error = std::current_exception();
        }
      }
    });
  } catch (...) {
    for (Writer* writer : group) writer->error = std::current_exception();
  }
}

void Database::read(const Access& look) {
  const std::lock_guard lock(reading_);
  reader_->transaction("BEGIN", [&] { look(*reader_); });
}

void Database::backup(const fs::path& destination) const {
  const fs::path target = fs::absolute(destination);
  if (fs::exists(target))
    throw Error(Errc::invalid_input, concat(destination.string(), " exists already; name a new file"));
  // Under another name until it is whole, so that a crash never leaves what looks like a backup.
  const std::string partial = concat(target.string(), ".partial-", getpid());
  create_private_file(partial);
  try {
    open_reader(file_, options_)->run("VACUUM INTO ?", partial);
    sync_to_disk(partial);
    fs::rename(partial, target);
  } catch (...) {
    fs::remove(partial);
    throw;
  }
  sync_to_disk(target.parent_path());
}

}  // namespace stepgraph::detail
