#pragma once

#include "connection.hpp"

namespace stepgraph::detail {

/// A commit with its checksums and texts worked out, by its caller rather than inside the transaction that it shares.
struct EncodedCommit {
  explicit EncodedCommit(const Commit& source);

  const Commit& commit;
  std::vector<std::pair<std::int64_t, std::int64_t>> record_checksums;  ///< Of the record, and of its state.
  std::vector<std::pair<std::string, std::int64_t>> request_texts;      ///< Each with its checksum.
};

/// The rows of one thread, within one transaction.
class ThreadRows {
 public:
  ThreadRows(Connection& connection, const std::string& name);

  static void commit(Connection& db, const EncodedCommit& encoded, const Rows& fence);
  void erase();

  [[nodiscard]] std::optional<StoredThread> load();
  [[nodiscard]] std::vector<Record> lineage(CheckpointId checkpoint);
  [[nodiscard]] std::vector<Record> records(Page page, LogView view);
  [[nodiscard]] std::vector<Request> requests(const RequestQuery& query);

 private:
  class Backwards;

  ThreadRows(Connection& connection, const std::string& name, const Rows& id)
      : db_(connection), name_(name), id_(id->next() ? id->integer(0) : 0) {}

  void write(const EncodedCommit& encoded);
  [[nodiscard]] std::int64_t key(std::int64_t number) const;
  [[nodiscard]] std::int64_t last_key() const;
  [[nodiscard]] Record read_record(const Cursor& row, bool with_state) const;
  void write_info(const ThreadInfo& info);
  void write_request(const Request& request, const std::string& text, std::int64_t sum);

  Connection& db_;
  const std::string& name_;
  std::int64_t id_;
};

/// Throws `Errc::stale` if the rows of `Backend::fence` say that the claim is lost.
void check_fence(const Rows& fence, const std::string& thread);
/// From a whole row of `threads`.
[[nodiscard]] ThreadInfo read_thread_info(const Cursor& row);
[[nodiscard]] std::vector<ThreadInfo> select_threads(Connection& db, const ThreadQuery& query);
[[nodiscard]] std::vector<Request> select_requests(Connection& db, const RequestQuery& query);

}  // namespace stepgraph::detail
