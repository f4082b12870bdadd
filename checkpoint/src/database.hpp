#pragma once

#include <condition_variable>

#include "connection.hpp"
#include "lock_file.hpp"

namespace stepgraph::detail {

/// An open stepgraph database: one connection that writes and a few that read. Safe to share between threads.
class Database {
 public:
  using Access = std::function<void(Connection&)>;

  Database(const std::filesystem::path& file, const SqliteOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs `change` in a transaction and returns once that is durable. Callers that arrive during a commit share the
  /// next one. `change` may refuse by throwing `Errc::stale` or `invalid_input` before it writes anything.
  void write(const Access& change);
  /// Runs `look` on one snapshot of the database.
  void read(const Access& look);
  void backup(const std::filesystem::path& destination) const;

  [[nodiscard]] LockFile& locks() { return *locks_; }

 private:
  struct Writer;

  [[nodiscard]] std::unique_ptr<Connection> borrow_reader();
  void return_reader(std::unique_ptr<Connection> reader);
  void commit_together(const std::vector<Writer*>& group);

  std::filesystem::path file_;
  SqliteOptions options_;
  std::unique_ptr<LockFile> locks_;
  std::unique_ptr<Connection> writer_;
  std::mutex lending_;
  std::condition_variable reader_returned_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
  std::size_t readers_ = 1;
  std::mutex queueing_;
  std::vector<Writer*> queue_;
  bool committing_ = false;
};

}  // namespace stepgraph::detail
