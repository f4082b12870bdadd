#pragma once

#include "feed.hpp"
#include "perform.hpp"

namespace stepgraph::host {

/// One attempt at a queued run, on a thread that this process has claimed.
///
/// The run's record changes in the same transactions as its thread: to `running` with the first, and to its end with
/// the last. So after a crash a pending run has stored nothing, and a running one needs only to be recovered.
class Execution {
 public:
  /// With `announces`, new requests and failed schedules leave a notice to be sent.
  Execution(const ServedGraph& served, Database& database, RunRecord run, std::shared_ptr<Feed> feed, bool announces);

  /// If the database fails, this throws, and the run stays queued.
  void run();
  /// Tells those who follow the run how it ended. Call it once the thread is free for what they do next.
  void conclude();

  /// Any thread may call these.
  void cancel(Signal signal);
  /// Stops the run and leaves it to the next server.
  void suspend() { stop_.request_stop(); }

  [[nodiscard]] const RunRecord& record() const { return run_; }

 private:
  class Tracker;

  [[nodiscard]] bool continues() const { return run_.order && run_.order->action != Action::input; }
  void hear_cancel();
  void ask_again(Catalog& catalog) const;
  void commit(const Commit& commit);
  void end(RunRecord& run, RunStatus status) const;
  void store(Catalog& catalog, const RunRecord& run, bool is_undone = false) const;
  void settle(const std::optional<Error>& failure, const std::shared_ptr<Checkpointer>& storage);

  const ServedGraph& served_;
  Database& database_;
  RunRecord run_;
  std::shared_ptr<Feed> feed_;
  bool announces_;
  std::stop_source stop_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> rolls_back_ = false;
  bool has_committed_ = false;
  CheckpointId checkpoint_ = 0;  ///< The thread's newest.
  std::string outcome_;
};

}  // namespace stepgraph::host
