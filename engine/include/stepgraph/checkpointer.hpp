#pragma once

#include <memory>
#include <stepgraph/thread.hpp>

namespace stepgraph {

/// One entry in a thread's log. The texts are JSON; docs/guarantees.md gives their format.
struct Record {
  CheckpointId id = 0;
  CheckpointId parent = 0;  ///< The checkpoint that this one follows, or that this task record belongs to.
  std::int64_t step = 0;
  Source source = Source::loop;
  int graph_version = 0;
  Time time{};
  std::string state{};  ///< An object: the whole state. An array: the changes since `parent`.
  std::string body{};   ///< A checkpoint's next tasks, or what a task record says.
  std::string trace{};

  [[nodiscard]] bool is_checkpoint() const { return source <= Source::fork; }
  [[nodiscard]] bool is_snapshot() const { return state.starts_with('{'); }
  bool operator==(const Record&) const = default;
};

/// Changes to one thread that are stored together or not at all.
struct Commit {
  std::string thread{};
  CheckpointId expected_head = 0;    ///< The id of the thread's newest record; 0 creates the thread.
  std::optional<ThreadInfo> info{};  ///< The thread's new listing, if it changes.
  std::vector<Record> records{};     ///< Ascending ids. An id up to `expected_head` replaces that record.
  std::vector<Request> requests{};   ///< Added, or replacing the one with the same id.
  CheckpointId drop_before = 0;      ///< Removes the records before this one, except those of effects.

  /// Removes the records after this one, except those of effects, before any are added. A thread that is left with no
  /// record loads as one that does not exist.
  std::optional<CheckpointId> drop_after{};

  /// For stores: throws unless this commit may follow `head`, which is 0 if the thread does not exist.
  void check_head(CheckpointId head) const;
};

/// What a run needs of a thread, read at one moment.
struct StoredThread {
  ThreadInfo info{};
  std::vector<Record> lineage{};   ///< Of the newest checkpoint.
  std::vector<Record> progress{};  ///< The records after it, oldest first.
  std::vector<Request> open_requests{};
};

/// Which records a page of the log has. Only the last gives their `state`.
enum class LogView { checkpoints, all, all_with_state };

struct ThreadQuery {
  std::optional<std::string> thread{};
  std::optional<std::string> graph{};
  std::optional<Status> status{};
  std::optional<Time> updated_before{};
  std::size_t limit = SIZE_MAX;
  std::size_t offset = 0;
};

struct RequestQuery {
  std::optional<std::string> id{};
  std::optional<std::string> thread{};
  bool open_only = false;
  std::optional<Time> expired_by{};
  std::size_t limit = SIZE_MAX;

  bool newest_first = false;

  [[nodiscard]] bool matches(const Request& request) const;
};

/// The durable history of each thread. Safe to share between threads, and a durable one between processes.
/// Any call may throw `Errc::storage` or `Errc::damaged`.
class Checkpointer {
 public:
  /// The right to run a thread, until it is destroyed or its process ends.
  using Claim = std::shared_ptr<void>;

  virtual ~Checkpointer() = default;

  /// Returns null, without waiting, if someone else holds the thread. The thread need not exist.
  [[nodiscard]] virtual Claim try_claim(const std::string& thread) = 0;
  [[nodiscard]] virtual bool is_claimed(const std::string& thread) = 0;

  /// Durable on return; a crash earlier leaves none of it.
  /// Throws `Errc::stale`, having written nothing, if the thread's head is not the expected one.
  virtual void commit(const Commit& commit) = 0;

  [[nodiscard]] virtual std::optional<StoredThread> load(const std::string& thread) = 0;
  /// A checkpoint and its ancestors back to a snapshot, oldest first. Empty if there is no such checkpoint.
  [[nodiscard]] virtual std::vector<Record> lineage(const std::string& thread, CheckpointId checkpoint) = 0;
  /// A page of the log, newest first.
  [[nodiscard]] virtual std::vector<Record> records(const std::string& thread, Page page, LogView view) = 0;
  /// Newest thread first.
  [[nodiscard]] virtual std::vector<ThreadInfo> threads(const ThreadQuery& query) = 0;
  /// Oldest thread first, and within a thread oldest request first, or the reverse.
  [[nodiscard]] virtual std::vector<Request> requests(const RequestQuery& query) = 0;
  /// Removes all that is stored of these threads, but for any on which a server's run is queued.
  virtual void erase(std::span<const std::string> threads) = 0;
};

/// For stores: `Checkpointer::lineage`, given a way to read one record.
[[nodiscard]] std::vector<Record> trace_lineage(const std::string& thread, CheckpointId checkpoint,
                                                const std::function<std::optional<Record>(CheckpointId)>& read);
/// For stores: throws `Errc::damaged`.
[[noreturn]] void report_damage(const std::string& thread, CheckpointId record, std::string_view problem);

/// Keeps threads until the process ends.
[[nodiscard]] std::shared_ptr<Checkpointer> memory_checkpointer();

}  // namespace stepgraph
