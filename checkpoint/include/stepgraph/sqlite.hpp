#pragma once

#include <filesystem>
#include <stepgraph/database.hpp>

namespace stepgraph {

enum class Durability {
  full,    ///< A commit survives a power cut.
  normal,  ///< A commit survives a crash of the process. A power cut may undo the latest ones, effects' records too.
};

struct SqliteOptions {
  Durability durability = Durability::full;
  /// Otherwise a missing file is `Errc::not_found`.
  bool create = true;
  /// How long to wait for another process's write before failing with `Errc::storage`.
  Duration busy_timeout = std::chrono::seconds(30);
  /// The name of a registered SQLite VFS; empty for the default.
  std::string vfs{};
};

/// One SQLite file on a local disk.
class SqliteDatabase : public Database {
 public:
  /// Writes a consistent, compact copy to a new file, while runs go on.
  virtual void backup(const std::filesystem::path& destination) = 0;
};

/// Opens a database. A new one is readable by its owner alone.
/// Throws `Errc::invalid_input`, leaving the file as it is, if it is not a stepgraph database or is of a newer format.
[[nodiscard]] std::shared_ptr<SqliteDatabase> sqlite(const std::filesystem::path& file,
                                                     const SqliteOptions& options = {});

}  // namespace stepgraph
