#include "database.hpp"

#include <fcntl.h>
#include <semaphore.h>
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

/// A connection that runs no WAL checkpoint when it closes, since that needs the lock.
std::unique_ptr<Connection> connect(const fs::path& file, const SqliteOptions& options) {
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
    : file_(locate(file, options.create)), options_(options) {
  const bool is_new = !has_our_schema(*idle_readers_.emplace_back(connect(file_, options)), file_);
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

Database::~Database() {
  idle_readers_.clear();
  try {
    const std::lock_guard lock(*locks_);
    sqlite3_db_config(writer_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
    writer_.reset();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The log stays beside the file, for the next user to fold in.
  }
}

/// A caller in the queue. It sleeps on a semaphore of its own, so that waking it takes no lock.
struct Database::Writer {
  explicit Writer(const Access& wanted) : change(wanted) { sem_init(&woken, 0, 0); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { sem_destroy(&woken); }

  const Access& change;
  std::exception_ptr error;
  bool leads = false;
  sem_t woken{};
};

void Database::write(const Access& change) {
  Writer self(change);
  std::unique_lock lock(queueing_);
  queue_.push_back(&self);
  if (std::exchange(committing_, true)) {
    lock.unlock();
    while (sem_wait(&self.woken) != 0) continue;
    if (self.leads) lock.lock();
  }
  if (lock.owns_lock()) {
    const std::vector<Writer*> group = std::exchange(queue_, {});
    lock.unlock();
    commit_together(group);
    lock.lock();
    Writer* const next = queue_.empty() ? nullptr : queue_.front();
    committing_ = next != nullptr;
    lock.unlock();

    if (next != nullptr) {
      next->leads = true;
      sem_post(&next->woken);
    }
    for (Writer* writer : group) sem_post(&writer->woken);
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

std::unique_ptr<Connection> Database::borrow_reader() {
  constexpr std::size_t max_readers = 8;
  std::unique_lock lock(lending_);
  if (idle_readers_.empty() && readers_ < max_readers) {
    idle_readers_.push_back(connect(file_, options_));
    ++readers_;
  }
  reader_returned_.wait(lock, [this] { return !idle_readers_.empty(); });
  std::unique_ptr<Connection> reader = std::move(idle_readers_.back());
  idle_readers_.pop_back();
  return reader;
}

void Database::return_reader(std::unique_ptr<Connection> reader) {
  {
    const std::lock_guard lock(lending_);
    idle_readers_.push_back(std::move(reader));
  }
  reader_returned_.notify_one();
}

void Database::read(const Access& look) {
  std::unique_ptr<Connection> reader = borrow_reader();
  try {
    reader->transaction("BEGIN", [&] { look(*reader); });
  } catch (...) {
    return_reader(std::move(reader));
    throw;
  }
  return_reader(std::move(reader));
}

void Database::backup(const fs::path& destination) const {
  const fs::path target = fs::absolute(destination);
  if (fs::exists(target))
    throw Error(Errc::invalid_input, concat(destination.string(), " exists already; name a new file"));
  // Under another name until it is whole, so that a crash never leaves what looks like a backup.
  const std::string partial = concat(target.string(), ".partial-", getpid());
  create_private_file(partial);
  try {
    connect(file_, options_)->run("VACUUM INTO ?", partial);
    sync_to_disk(partial);
    fs::rename(partial, target);
  } catch (...) {
    fs::remove(partial);
    throw;
  }
  sync_to_disk(target.parent_path());
}

}  // namespace stepgraph::detail
