#pragma once

#include <mutex>

#include "connection.hpp"

namespace stepgraph::detail {

/// What differs between the databases: transactions and claims. Safe to share between threads.
class Backend {
 public:
  using Access = std::function<void(Connection&)>;

  virtual ~Backend() = default;

  /// Runs `change` in a transaction and returns once that is durable. Callers that arrive during a commit share the
  /// next one. `change` may refuse by throwing before it writes anything.
  void write(const Access& change);
  /// Runs `look` on one snapshot of the database.
  virtual void read(const Access& look) = 0;

  [[nodiscard]] virtual bool try_claim(const std::string& thread) = 0;
  /// As `Database::take_work`. `graphs` is a JSON array.
  [[nodiscard]] virtual std::optional<std::string> claim_work(const std::string& graphs) = 0;
  virtual void release(const std::string& thread) noexcept = 0;
  [[nodiscard]] virtual bool is_claimed(const std::string& thread) = 0;
  /// Within a write: a query that has no row if this process has claimed the thread and since lost it. Null if that
  /// cannot be.
  [[nodiscard]] virtual Rows fence(Connection& /*db*/, const std::string& /*thread*/) { return nullptr; }

 protected:
  /// Runs `changes` in one transaction, again if need be, and commits it.
  virtual void transact(const Access& changes) = 0;

 private:
  struct Writer;

  void commit_together(const std::vector<Writer*>& group);

  std::mutex queueing_;
  std::vector<Writer*> queue_;
  bool committing_ = false;
};

[[nodiscard]] std::shared_ptr<Store> store_on(std::shared_ptr<Backend> backend, Clock clock);

}  // namespace stepgraph::detail
