#pragma once

#include <libpq-fe.h>

#include <deque>
#include <unordered_map>

#include "../sql/connection.hpp"
#include "address.hpp"

namespace stepgraph::detail {

/// A connection that is made when it is needed, and again after any fault. Statements travel together, until
/// one's rows are read. It keeps nothing in the server's session that a pooler could take away.
class PostgresSession final : public Connection {
 public:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  /// What the server or libpq reported. It ends the transaction.
  struct Fault {
    std::string state;  ///< The SQLSTATE; empty if the connection was lost.
    std::string message;
    const PostgresSession* session;
  };

  explicit PostgresSession(const PostgresAddress& address, bool locks_rows = false)
      : address_(address), locks_rows_(locks_rows) {}

  /// Calls `attempt` until it meets no fault. Throws `Errc::storage` for one that is lasting or outlasts `patience`.
  void persist(const std::function<void()>& attempt, Duration patience);
  void persist(const std::function<void()>& attempt) { persist(attempt, address_.options.patience); }

  /// Waits for all that was sent. Outside BEGIN, the statements since the last wait are one transaction.
  void finish();
  [[nodiscard]] std::uint64_t exchanges() const { return exchanges_; }
  /// Sets how this transaction is planned and how long it may idle, and whether its commit waits for the disk.
  void tune(bool is_durable);
  /// Ends the transaction without waiting for the server.
  void abandon() noexcept;

  Rows open(Sql sql, std::span<const Parameter> parameters) override;
  void execute(Sql sql, std::span<const Parameter> parameters) override;

 private:
  struct Statement {
    std::string name;
    std::string text;
  };

  PGconn* connection();
  [[nodiscard]] Statement translate(std::string_view sql) const;
  void check(int succeeded) const;

  const PostgresAddress& address_;
  bool locks_rows_;
  bool prepares_ = true;
  std::deque<std::shared_ptr<Result>> awaited_;  ///< For each statement on its way: where its result goes, if anywhere.
  int awaited_syncs_ = 0;
  std::uint64_t exchanges_ = 0;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace stepgraph::detail
