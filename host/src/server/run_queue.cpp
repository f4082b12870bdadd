#include "run_queue.hpp"

#include <stepgraph/detail/log.hpp>

#include "fields.hpp"
#include "http.hpp"

namespace stepgraph::host {

using namespace std::chrono_literals;

RunQueue::RunQueue(const ServeSettings& settings, const ServedGraphs& graphs, Database& database, Feeds& feeds,
                   Metrics& metrics, bool announces)
    : settings_(settings),
      graphs_(graphs),
      database_(database),
      feeds_(feeds),
      metrics_(metrics),
      announces_(announces) {
  for (const auto& entry : graphs) graph_names_.push_back(entry.first);
}

void RunQueue::stop_run(Catalog& catalog, RunRecord run, Signal signal) {
  if (run.status == RunStatus::running) return send_signal(catalog, run, signal);
  run.status = RunStatus::interrupted;
  run.updated_at = system_time();
  run.order.reset();
  signal == Signal::rollback ? catalog.erase("run", run.id) : save_run(catalog, run);
}

void RunQueue::submit(const RunRecord& run, bool creates_thread, const std::function<bool(Catalog&)>& before) {
  const bool continues = run.order && run.order->action > Action::resume;
  if (length_ >= settings_.max_queue && !continues)
    throw Refusal(503, concat("the queue is at its limit of ", settings_.max_queue, " runs; try again"));
  const bool displaces = run.multitask == Multitask::interrupt || run.multitask == Multitask::rollback;
  const Signal signal = run.multitask == Multitask::rollback ? Signal::rollback : Signal::interrupt;
  const bool is_claimed = run.multitask == Multitask::reject && database_.is_claimed(run.thread);
  const std::string stored = stored_text(run);  // Anything that cannot be stored is refused before the transaction.
  std::vector<RunRecord> displaced;
  database_.write([&](Catalog& catalog) {
    const std::optional<detail::Listing> thread = catalog.listing(run.thread);
    if (!thread && !creates_thread) throw Error(Errc::not_found, concat("there is no thread ", quote(run.thread)));
    if (thread) check_graph(catalog, *thread, run.graph);
    if (thread && run.multitask == Multitask::reject &&
        (thread->has_work || (is_claimed && thread->info.status == Status::running)))
      throw Error(Errc::busy, concat("thread ", quote(run.thread), " is busy with another run"));
    displaced = displaces && thread ? active_runs(catalog, run.thread) : std::vector<RunRecord>{};
    if (before && !before(catalog)) return displaced.clear();

    for (const RunRecord& earlier : displaced) stop_run(catalog, earlier, signal);
    const Json metadata = thread ? parse_json(thread->metadata) : run.metadata;
    if (!run.assistant.empty() && (!thread || member(metadata, "assistant_id") != Json(run.assistant))) {
      const Json marked = merged(metadata.as_object(), {{"graph_id", run.graph}, {"assistant_id", run.assistant}});
      catalog.set_metadata(run.thread, stored_text(marked), run.created_at);
    }
    catalog.put({"run", run.id, run.thread, run.graph, run.created_at, run.updated_at, stored});
  });
  ++length_;
  for (const RunRecord& earlier : displaced) signal_here(earlier.id, signal);
  wake(run.thread);
}

void RunQueue::cancel(const RunRecord& run, Signal signal) {
  database_.write([&](Catalog& catalog) {
    (void)catalog.listing(run.thread);
    if (const std::optional<RunRecord> now = find_run(catalog, run.id); now && now->is_active())
      stop_run(catalog, *now, signal);
  });
  signal_here(run.id, signal);
}

void RunQueue::signal_here(const std::string& run, Signal signal) {
  const std::lock_guard lock(mutex_);
  if (const auto found = executions_.find(run); found != executions_.end()) found->second->cancel(signal);
}

void RunQueue::look_around() {
  std::vector<Entry> cancels;
  database_.read([&](Catalog& catalog) {
    length_ = catalog.count_work();
    if (length_ > 0) cancels = catalog.entries({.kind = "cancel"});
  });
  for (const Entry& entry : cancels) signal_here(entry.id, from_json<Signal>(parse_json(entry.body)));
  const std::lock_guard lock(mutex_);
  if (length_ <= executions_.size()) return;
  ++rumours_;
  call_worker();
}

std::size_t RunQueue::executing() const {
  const std::lock_guard lock(mutex_);
  return executions_.size();
}

void RunQueue::wake(const std::string& thread) {
  const std::lock_guard lock(mutex_);
  // Behind a backlog, a run waits its turn.
  if (checked_ == rumours_ && busy_ + ready_.size() < settings_.workers) {
    ready_.push_back(thread);
  } else {
    ++rumours_;
  }
  call_worker();
}

void RunQueue::call_worker() {
  const std::size_t wanted = std::min(busy_ + ready_.size() + (checked_ == rumours_ ? 0 : 1), settings_.workers);
  if (workers_ >= wanted || is_draining_) return has_work_.notify_one();
  try {
    std::thread([this] { work(); }).detach();
    ++workers_;
  } catch (const std::system_error& error) {
    detail::log(LogLevel::warning, concat("cannot start a worker: ", error.what()));
  }
}

std::optional<Database::Work> RunQueue::find_work(std::unique_lock<std::mutex>& lock) {
  if (!ready_.empty()) {
    std::string thread = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    Checkpointer::Claim claim = database_.try_claim(thread);
    return claim ? std::optional<Database::Work>({std::move(thread), std::move(claim)}) : std::nullopt;
  }
  const std::uint64_t heard = checked_ = rumours_;
  lock.unlock();
  std::optional<Database::Work> found = database_.take_work(graph_names_);
  lock.lock();
  if (found && rumours_ == heard) ++rumours_;  // There may be more.
  if (found) call_worker();
  lock.unlock();
  return found;
}

void RunQueue::work() {
  std::unique_lock lock(mutex_);
  while (has_work_.wait_for(lock, 10s, [this] { return is_draining_ || !ready_.empty() || checked_ != rumours_; }) &&
         !is_draining_) {
    ++busy_;
    try {
      if (std::optional<Database::Work> found = find_work(lock)) execute(std::move(*found));
    } catch (const std::exception& error) {
      detail::log(LogLevel::error, concat("a run waits for the database: ", error.what()));
      std::this_thread::sleep_for(1s);
    }
    lock.lock();
    --busy_;
  }
  --workers_;
  worker_left_.notify_all();
}

void RunQueue::execute(Database::Work work) {
  const auto next_run = [&] {
    std::vector<RunRecord> runs;
    database_.read([&](Catalog& catalog) { runs = active_runs(catalog, work.thread, 1); });
    return runs.empty() || !graphs_.contains(runs.front().graph) ? std::nullopt
                                                                 : std::optional(std::move(runs.front()));
  };
  std::optional<RunRecord> run = next_run();
  if (!run) return;
  const std::string id = run->id;
  const ServedGraph& served = graphs_.at(run->graph);
  const std::shared_ptr<Feed> feed = feeds_.of(id);
  Execution execution(served, database_, std::move(*run), feed, announces_);
  const auto enlist = [&](bool is_running) {
    const std::lock_guard lock(mutex_);
    if (suspends_) execution.suspend();
    is_running ? void(executions_[id] = &execution) : void(executions_.erase(id));
  };

  const Time began = system_time();
  std::exception_ptr failure;
  enlist(true);
  try {
    execution.run();
  } catch (...) {
    failure = std::current_exception();
  }
  enlist(false);
  // A claim that is held a little longer keeps a run that meets the same fault each time from spinning.
  if (failure) std::this_thread::sleep_for(500ms);
  work.claim.reset();
  execution.conclude();
  if (failure) std::rethrow_exception(failure);
  if (execution.record().is_active()) return;
  feeds_.retain(feed);
  metrics_.count_run(served.outline.name, name_of(execution.record().status), system_time() - began);
  // Looked for after the claim is free, so that a run which could not get it is seen here.
  if (next_run()) wake(work.thread);
}

void RunQueue::drain(Duration grace) {
  std::unique_lock lock(mutex_);
  is_draining_ = true;
  has_work_.notify_all();
  worker_left_.wait_for(lock, grace, [this] { return workers_ == 0; });
  suspends_ = true;
  for (const auto& [id, execution] : executions_) execution->suspend();
  worker_left_.wait(lock, [this] { return workers_ == 0; });
  is_drained_ = true;
}

}  // namespace stepgraph::host
