#include "lock_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <stepgraph/error.hpp>
#include <thread>

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void fail(Errc code, std::string_view action, const std::string& path) {
  throw Error(code, concat("cannot ", action, ' ', path, ": ", std::generic_category().message(errno)));
}

struct flock byte_of(const std::string& thread, short type) {
  // CRC-64, because every release and compiler must find the same byte.
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc;
  crc.process_bytes(thread.data(), thread.size());
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(crc.checksum() >> 2U);
  range.l_len = 1;
  return range;
}

}  // namespace

bool create_private_file(const std::filesystem::path& file) {
  // Never opened here: closing a descriptor would drop the locks that SQLite holds on the file in this process.
  if (mknod(file.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0) == 0) return true;
  if (errno != EEXIST) fail(Errc::invalid_input, "create", file.string());
  return false;
}

LockFile::LockFile(const std::filesystem::path& database, Duration timeout)
    : path_(database.string() + "-lock"), timeout_(timeout) {
  struct stat owner{};
  if (stat(database.c_str(), &owner) != 0) fail(Errc::storage, "read", database.string());
  file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, owner.st_mode & 0666U);
  if (file_ < 0) fail(Errc::storage, "open", path_);
  // As SQLite does for its own side files, so that a look by root does not lock the database's owner out.
  if (geteuid() == 0) std::ignore = fchown(file_, owner.st_uid, owner.st_gid);
}

LockFile::~LockFile() { close(file_); }

void LockFile::lock() {
  // Polled, since a blocking flock could wait for ever on a stopped process.
  const auto began = std::chrono::steady_clock::now();
  while (flock(file_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) fail(Errc::storage, "lock", path_);
    if (std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began) > timeout_) {
      throw Error(Errc::storage, concat("another process has held ", path_, " for too long; nothing was written"));
    }
    std::this_thread::sleep_for(100us);
  }
}

void LockFile::unlock() const { flock(file_, LOCK_UN); }

bool LockFile::try_claim(const std::string& thread) {
  const std::lock_guard guard(mutex_);
  if (claimed_.contains(thread)) return false;
  struct flock range = byte_of(thread, F_WRLCK);
  if (fcntl(file_, F_OFD_SETLK, &range) == 0) return claimed_.insert(thread).second;
  if (errno != EAGAIN && errno != EACCES) fail(Errc::storage, "lock", path_);
  return false;
}

void LockFile::release(const std::string& thread) {
  const std::lock_guard guard(mutex_);
  struct flock range = byte_of(thread, F_UNLCK);
  fcntl(file_, F_OFD_SETLK, &range);
  claimed_.erase(thread);
}

bool LockFile::is_claimed(const std::string& thread) {
  const std::lock_guard guard(mutex_);
  struct flock range = byte_of(thread, F_WRLCK);
  if (fcntl(file_, F_OFD_GETLK, &range) != 0) fail(Errc::storage, "read the locks of", path_);
  return range.l_type != F_UNLCK || claimed_.contains(thread);
}

}  // namespace stepgraph::detail
