#pragma once

#include <stepgraph/checkpointer.hpp>
#include <stepgraph/store.hpp>

namespace stepgraph {
namespace detail {
class Catalog;
}

/// Threads, and all else that outlives a process, in one database that any number of threads and processes share.
class Database : public Checkpointer {
 public:
  /// The long-term store in the same database.
  [[nodiscard]] virtual std::shared_ptr<Store> store(Clock clock = system_time) = 0;

  // For the server, and not for users.

  struct Work {
    std::string thread;
    Claim claim;
  };

  /// Runs `look` on one snapshot. It may be run again after a lost connection.
  virtual void read(const std::function<void(detail::Catalog&)>& look) = 0;
  /// Runs `change` in a transaction, perhaps more than once and on another thread, and returns once that is durable.
  /// It may refuse by throwing before it writes.
  virtual void write(const std::function<void(detail::Catalog&)>& change) = 0;
  /// Claims the unclaimed thread that has waited longest with work for one of these graphs.
  [[nodiscard]] virtual std::optional<Work> take_work(const std::vector<std::string>& graphs) = 0;
};

using RowCounts = std::map<std::string, std::size_t>;

/// Copies all that `from` holds into an empty database, in one transaction, and then compares the two row by row.
/// `from` is not changed, and nothing else may use either meanwhile. Returns the rows of each table.
RowCounts migrate(Database& from, Database& to);

}  // namespace stepgraph
