#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "change_log.hpp"
#include "progress.hpp"

namespace stepgraph::detail {

/// One attempt at a task, as the trace keeps it.
struct Traced {
  std::string_view node;
  int attempt;
  Duration duration;
  const StateType& state;
  const Writes& writes;
  std::string_view error;
};

/// A run's writes to its thread. They gather here and reach the store together at `flush`, so that whatever is
/// written between two flushes is one commit, and a refused call leaves nothing. Safe to share between threads.
class Journal {
 public:
  /// `stored` is empty for a new thread.
  Journal(const Program& program, const std::string& thread, const std::optional<StoredThread>& stored);

  [[nodiscard]] const ThreadInfo& info() const { return info_; }
  [[nodiscard]] CheckpointId checkpoint() const { return checkpoint_; }
  /// Makes the next checkpoint follow this one.
  void move_to(const Record& checkpoint);

  const Record& add_checkpoint(Source source, std::string state, std::string body);
  void add_note(const Note& note);
  void add_trace(const Traced& attempt);
  void set_status(Status status, std::string_view error = {});

  [[nodiscard]] bool has_open_requests() const { return has_open_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_open(RequestKind kind, const std::string& task) const;
  [[nodiscard]] std::optional<Request> find_open(const std::string& id) const;
  /// Oldest first.
  [[nodiscard]] std::vector<Request> open_requests() const;
  /// Does nothing if the same question is open for the task, and replaces a different one.
  void open(Request request, std::optional<Duration> lifetime);
  /// Does nothing if no such request is open.
  void close(RequestKind kind, const std::string& task, RequestStatus status, const Decision& decision = {},
             Json answer = {});
  void withdraw_all();
  /// Those of the tasks inside a subgraph's task.
  void withdraw_inside(const std::string& task);
  [[nodiscard]] std::size_t requests_opened() const { return opened_; }

  /// After one failure, every later call throws the same error.
  void flush();

 private:
  using RequestKey = std::pair<RequestKind, std::string>;
  struct OpenRequest {
    std::size_t order;
    Request request;
  };

  Record& add_record(Source source, std::string state, std::string body);
  void add_open(RequestKey key, Request request);
  void commit_pending(std::unique_lock<std::mutex>& lock);
  void close_locked(const RequestKey& key, RequestStatus status, const Decision& decision, Json answer);

  const Program& program_;
  mutable std::mutex mutex_;
  ThreadInfo info_;
  CheckpointId last_id_ = 0;
  CheckpointId checkpoint_ = 0;
  std::int64_t step_ = -2;  ///< Of `checkpoint_`, so that a new thread's input is step -1.
  Commit pending_;
  JsonWriter trace_;
  std::map<RequestKey, OpenRequest> open_;
  std::atomic<bool> has_open_ = false;
  std::atomic<std::size_t> opened_ = 0;
  std::unordered_map<std::string, RequestKey> keys_by_id_;

  Commit in_flight_;  ///< Belongs to whoever is committing.
  std::uint64_t commits_begun_ = 0;
  std::uint64_t commits_ended_ = 0;
  std::condition_variable commit_ended_;
  std::exception_ptr failure_;
};

}  // namespace stepgraph::detail
