#pragma once

#include "execution.hpp"
#include "metrics.hpp"

namespace stepgraph::host {

using ServedGraphs = std::map<std::string, ServedGraph>;

/// The runs that wait in the database, and this process's workers. A thread's runs go in order, one at a time.
class RunQueue {
 public:
  RunQueue(const ServeSettings& settings, const ServedGraphs& graphs, Database& database, Feeds& feeds,
           Metrics& metrics, bool announces);
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;
  ~RunQueue() { drain({}); }

  /// Stores the run, after `before` in the same transaction, and sets about it. A run that `before` declines is
  /// dropped. Throws `Errc::not_found`, `busy` or `graph_mismatch`, or `Refusal` if the queue is full.
  void submit(const RunRecord& run, bool creates_thread, const std::function<bool(Catalog&)>& before = {});
  /// Does nothing if the run has ended.
  void cancel(const RunRecord& run, Signal signal);
  /// Takes up work and cancellations that came by other processes, or that a dead one left.
  void look_around();
  /// Takes no more runs, gives those under way `grace` to end, and then leaves them to the next server.
  void drain(Duration grace);

  [[nodiscard]] bool is_drained() const { return is_drained_; }
  [[nodiscard]] std::size_t executing() const;
  [[nodiscard]] std::size_t length() const { return length_; }

 private:
  static void stop_run(Catalog& catalog, RunRecord run, Signal signal);
  void signal_here(const std::string& run, Signal signal);
  void wake(const std::string& thread);
  void call_worker();
  void work();
  std::optional<Database::Work> find_work(std::unique_lock<std::mutex>& lock);
  void execute(Database::Work work);

  const ServeSettings& settings_;
  const ServedGraphs& graphs_;
  std::vector<std::string> graph_names_;
  Database& database_;
  Feeds& feeds_;
  Metrics& metrics_;
  bool announces_;
  std::atomic<std::size_t> length_ = 0;
  std::atomic<bool> is_drained_ = false;

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable worker_left_;
  std::deque<std::string> ready_;  ///< Threads that got a run while a worker was free.
  std::uint64_t rumours_ = 0;      ///< Counts reasons to look in the database, of which `checked_` led to nothing.
  std::uint64_t checked_ = 0;
  std::size_t workers_ = 0;
  std::size_t busy_ = 0;
  std::unordered_map<std::string, Execution*> executions_;
  bool is_draining_ = false;
  bool suspends_ = false;
};

}  // namespace stepgraph::host
