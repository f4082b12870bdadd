#pragma once

#include <sqlite3.h>

#include <map>
#include <random>

#include "support/temp_dir.hpp"

namespace testing {

/// SQLite's own file layer with faults added. One exists at a time, and one thread at a time uses it.
class FaultVfs {
 public:
  static constexpr const char* name = "faulty";

  FaultVfs() : vfs_(*real()) {
    current = this;
    vfs_.zName = name;
    vfs_.xOpen = open;
    vfs_.xDelete = [](sqlite3_vfs*, const char* path, int sync) {
      return current->disk_.erase(path), real()->xDelete(real(), path, sync);
    };
    sqlite3_vfs_register(&vfs_, 0);
  }
  FaultVfs(const FaultVfs&) = delete;
  FaultVfs& operator=(const FaultVfs&) = delete;
  ~FaultVfs() { sqlite3_vfs_unregister(&vfs_); }

  /// The `nth` write or sync from now fails with `code`, and if `lasting` so does each one after it.
  void fail(int nth, int code, bool lasting) {
    countdown_ = nth;
    code_ = code;
    lasting_ = lasting;
  }
  [[nodiscard]] bool has_failed() const { return countdown_ <= 0; }
  void heal() { countdown_ = INT32_MAX; }

  /// Leaves each file as it was when last synced, plus a random part of the writes since. Close the database first.
  void cut_power(std::mt19937& random) {
    for (auto& [path, file] : disk_) {
      for (const auto& [offset, bytes] : file.unsynced) {
        if (random() % 2 == 0) continue;
        file.synced.resize(std::max(file.synced.size(), offset + bytes.size()));
        file.synced.replace(offset, bytes.size(), bytes);
      }
      std::ofstream(path, std::ios::binary) << file.synced;
      std::filesystem::remove(path + "-shm");
    }
  }

 private:
  struct OnDisk {
    std::string synced;
    std::vector<std::pair<std::size_t, std::string>> unsynced;
  };

  static sqlite3_vfs* real() { return sqlite3_vfs_find(nullptr); }
  static inline FaultVfs* current = nullptr;

  bool fails_now() {
    --countdown_;
    return countdown_ == 0 || (countdown_ < 0 && lasting_);
  }

  static int open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* out_flags) {
    const int code = real()->xOpen(real(), path, file, flags, out_flags);
    if (code != SQLITE_OK || path == nullptr) return code;
    // A database and its log have different tables of methods, so each is wrapped by itself.
    sqlite3_io_methods& methods = current->wrapped_.try_emplace(file->pMethods, *file->pMethods).first->second;
    methods.xWrite = write;
    methods.xSync = sync;
    current->files_[file] = {path, file->pMethods};
    current->disk_[path];
    file->pMethods = &methods;
    return code;
  }

  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    if (current->fails_now()) return current->code_;
    const auto& [path, methods] = current->files_.at(file);
    current->disk_[path].unsynced.emplace_back(offset, std::string(static_cast<const char*>(bytes), size));
    return methods->xWrite(file, bytes, size, offset);
  }

  static int sync(sqlite3_file* file, int /*flags*/) {
    if (current->fails_now()) return SQLITE_IOERR_FSYNC;
    const auto& [path, methods] = current->files_.at(file);
    sqlite3_int64 size = 0;
    methods->xFileSize(file, &size);
    OnDisk& disk = current->disk_[path] = {std::string(size, '\0'), {}};
    return size == 0 ? SQLITE_OK : methods->xRead(file, disk.synced.data(), static_cast<int>(size), 0);
  }

  sqlite3_vfs vfs_;
  std::map<const sqlite3_io_methods*, sqlite3_io_methods> wrapped_;
  std::map<sqlite3_file*, std::pair<std::string, const sqlite3_io_methods*>> files_;
  std::map<std::string, OnDisk> disk_;
  int countdown_ = INT32_MAX;
  int code_ = SQLITE_OK;
  bool lasting_ = false;
};

}  // namespace testing
