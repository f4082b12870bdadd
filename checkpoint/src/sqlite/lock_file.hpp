#pragma once

#include <filesystem>
#include <mutex>
#include <stepgraph/time.hpp>
#include <unordered_set>

namespace stepgraph::detail {

/// The locks that processes share on one database. The kernel frees a dead process's locks at once.
class LockFile {
 public:
  LockFile(const std::filesystem::path& database, Duration timeout);
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  /// The right to write, as a BasicLockable. SQLite before 3.51.3 can lose commits if one connection writes while
  /// another runs a WAL checkpoint, so this is held across both, and across closing.
  void lock();
  void unlock() const;

  /// A claim on a thread is a lock on one byte, at an offset given by the thread's name.
  [[nodiscard]] bool try_claim(const std::string& thread);
  void release(const std::string& thread);
  [[nodiscard]] bool is_claimed(const std::string& thread);

 private:
  std::string path_;
  Duration timeout_;
  int file_;
  std::mutex mutex_;
  std::unordered_set<std::string> claimed_;  ///< The kernel does not keep one open file from its own locks.
};

/// Creates an empty file that only its owner can read. Returns false if there is one already.
bool create_private_file(const std::filesystem::path& file);

}  // namespace stepgraph::detail
