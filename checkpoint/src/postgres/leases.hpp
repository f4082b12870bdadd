#pragma once

#include <thread>

#include "../sql/pool.hpp"
#include "session.hpp"

namespace stepgraph::detail {

/// One of 2^62, so that no two processes count from near the same number.
[[nodiscard]] std::int64_t random_start();

/// The claims of one process. Each is a row that expires, by the server's clock, unless it is renewed; a thread of this
/// class renews it however long a node takes. A claim whose row another process has taken stays lost.
class Leases {
 public:
  Leases(const PostgresAddress& address, Pool<PostgresSession>& pool);

  [[nodiscard]] bool take(const std::string& thread);
  [[nodiscard]] std::optional<std::string> take_work(const std::string& graphs);
  void release(const std::string& thread) noexcept;
  [[nodiscard]] bool is_taken(const std::string& thread);
  /// As `Backend::fence`. Nobody can take a claim that it finds until `db`'s transaction ends.
  [[nodiscard]] Rows fence(Connection& db, const std::string& thread);

 private:
  [[nodiscard]] std::optional<std::int64_t> token_of(const std::string& thread);
  [[nodiscard]] bool hold(const std::string& thread, std::int64_t token);
  void let_go(const std::string& thread);
  void in_passing(const std::function<void(PostgresSession&)>& use);
  void keep_alive(const PostgresAddress& address, const std::stop_token& stop);

  Pool<PostgresSession>& pool_;
  std::int64_t microseconds_;
  std::int64_t first_token_ = random_start();
  std::atomic<std::int64_t> last_token_ = first_token_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::int64_t> tokens_;
  std::jthread renewer_;
};

}  // namespace stepgraph::detail
