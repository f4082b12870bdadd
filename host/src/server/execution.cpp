#include "execution.hpp"

#include <stepgraph/detail/log.hpp>
#include <stepgraph/operations.hpp>

#include "announcer.hpp"
#include "fields.hpp"

namespace stepgraph::host {
namespace {

/// A run that brings down its server must not do so for ever.
constexpr int max_stalls = 10;

}  // namespace

/// The database as the engine sees it during the run.
class Execution::Tracker final : public Checkpointer {
 public:
  explicit Tracker(Execution& execution) : execution_(execution), real_(execution.database_) {}

  Claim try_claim(const std::string& thread) override {
    return thread == execution_.run_.thread ? std::make_shared<bool>() : real_.try_claim(thread);
  }
  void commit(const Commit& commit) override { execution_.commit(commit); }

  std::optional<StoredThread> load(const std::string& thread) override {
    std::optional<StoredThread> stored = real_.load(thread);
    if (stored && thread == execution_.run_.thread) execution_.checkpoint_ = stored->lineage.back().id;
    return stored;
  }

  bool is_claimed(const std::string& thread) override { return real_.is_claimed(thread); }
  std::vector<Record> lineage(const std::string& thread, CheckpointId id) override { return real_.lineage(thread, id); }
  std::vector<Record> records(const std::string& thread, Page page, LogView view) override {
    return real_.records(thread, page, view);
  }
  std::vector<ThreadInfo> threads(const ThreadQuery& query) override { return real_.threads(query); }
  std::vector<Request> requests(const RequestQuery& query) override { return real_.requests(query); }
  void erase(std::span<const std::string> threads) override { real_.erase(threads); }

 private:
  Execution& execution_;
  Database& real_;
};

Execution::Execution(const ServedGraph& served, Database& database, RunRecord run, std::shared_ptr<Feed> feed,
                     bool announces)
    : served_(served), database_(database), run_(std::move(run)), feed_(std::move(feed)), announces_(announces) {}

void Execution::cancel(Signal signal) {
  if (signal == Signal::rollback) rolls_back_ = true;
  is_cancelled_ = true;
  stop_.request_stop();
}

void Execution::end(RunRecord& run, RunStatus status) const {
  run.status = status;
  run.updated_at = system_time();
  run.checkpoint = checkpoint_;
  run.order.reset();
}

void Execution::store(Catalog& catalog, const RunRecord& run, bool is_undone) const {
  save_run(catalog, run);
  if (run.is_active()) return;
  catalog.erase("cancel", run.id);
  if (run.status == RunStatus::success && !run.paused) {
    drop_settings(catalog, run.thread);
  } else if (run_.order && (run.status == RunStatus::success || (run.attempt > 0 && !is_undone))) {
    carry_settings(catalog, run, *run_.order);
  }
  if (!run.schedule.empty() && run.status == RunStatus::error) note_failure(catalog, run, announces_);
  if (!run.schedule.empty() && run.status == RunStatus::success && !continues()) clear_failure(catalog, run.schedule);
  if (run.assistant.empty()) catalog.erase("run", run.id);  // Upkeep, which nobody asked for.
  if (run.is_temporary && !run.paused && run.status != RunStatus::error) catalog.erase_thread(run.thread);
}

void Execution::commit(const Commit& commit) {
  RunRecord next = run_;
  if (!has_committed_) {
    if (run_.status == RunStatus::pending) next.began_at = checkpoint_;
    next.stalls = run_.status == RunStatus::running && run_.checkpoint == checkpoint_ ? run_.stalls + 1 : 0;
    next.status = RunStatus::running;
    next.updated_at = system_time();
    next.checkpoint = checkpoint_;
    ++next.attempt;
    if (next.order) next.order->fields = next.order->answer = nullptr;  // The thread has them now.
  }
  for (const Record& record : commit.records) checkpoint_ = record.is_checkpoint() ? record.id : checkpoint_;
  // A failure is settled afterwards, when its code is known.
  const Status status = commit.info ? commit.info->status : Status::running;
  const bool ends = !rolls_back_ &&
                    (status == Status::done || status == Status::paused || status == Status::rejected) &&
                    !commit.drop_after;
  if (has_committed_ && !ends && (commit.requests.empty() || !announces_)) return database_.commit(commit);

  RunRecord saved;
  database_.write([&](Catalog& catalog) {
    if (!has_committed_) {
      (void)catalog.listing(run_.thread);
      const std::optional<RunRecord> stored = find_run(catalog, run_.id);
      if (!stored || !stored->is_active()) throw Error(Errc::stale, "the run was cancelled before it began");
    }
    catalog.commit(commit);
    if (announces_) announce_requests(catalog, commit.requests);
    saved = next;
    // Another server's rollback may not have been heard yet.
    if (ends && find_cancel(catalog, run_.id) == Signal::rollback) {
      cancel(Signal::rollback);
    } else if (ends) {
      saved.paused = status == Status::paused;
      end(saved, RunStatus::success);
    }
    store(catalog, saved);
  });
  run_ = std::move(saved);
  if (!std::exchange(has_committed_, true)) feed_->advance(Feed::Stage::stored);
}

void Execution::hear_cancel() {
  database_.read([&](Catalog& catalog) {
    if (const std::optional<Signal> signal = find_cancel(catalog, run_.id)) cancel(*signal);
  });
}

/// The run's input withdrew the requests that the thread was paused at. A recovery asks them again.
void Execution::ask_again(Catalog& catalog) const {
  const Time now = system_time();
  if (active_runs(catalog, run_.thread, 1).empty())
    save_run(catalog, {.id = new_uuid(),
                       .thread = run_.thread,
                       .graph = run_.graph,
                       .created_at = now,
                       .updated_at = now,
                       .order = Order{.action = Action::recover}});
}

void Execution::run() {
  if (run_.status == RunStatus::pending && continues())
    database_.read([&](Catalog& catalog) { inherit_settings(run_, find_settings(catalog, run_.thread)); });
  Order order = run_.order.value_or(Order{});
  if (run_.status == RunStatus::running) {
    order.action = Action::recover;
    hear_cancel();
    // It failed, and only that was not yet noted.
    if (const ThreadInfo info = find_thread(database_, run_.thread); info.status == Status::failed)
      return settle(Error(Errc::node_failed, info.error), nullptr);
    if (run_.stalls >= max_stalls)
      return settle(
          Error(Errc::limit_exceeded, concat("the server stopped ", max_stalls, " times in this step of the run")),
          nullptr);
  }
  feed_->begin(order.resumable || (order.streamed && !feed_->has_readers()));
  const Audience audience{[this] { return feed_->is_wanted(); },
                          [this](std::string_view event, std::string data) { feed_->publish(event, std::move(data)); }};
  audience.tell("metadata", metadata_event(run_.id, run_.attempt + 1));

  const auto storage = std::make_shared<Tracker>(*this);
  std::optional<Error> failure;
  try {
    Result<Json> result = perform(served_, storage, run_.thread, order, stop_.get_token(), audience);
    if (run_.is_active()) run_.paused = result.status == Status::paused;
    outcome_ = outcome_of(served_, std::move(result));
  } catch (const Error& error) {
    if (error.code() == Errc::storage) throw;
    failure = error;
  } catch (const std::exception& error) {
    failure.emplace(Errc::invalid_input,
                    error.what());  // Runs wrap what their nodes throw, so this came from the input.
  }
  if (run_.is_active()) settle(failure, storage);
}

void Execution::settle(const std::optional<Error>& failure, const std::shared_ptr<Checkpointer>& storage) {
  hear_cancel();
  const bool was_stopped = failure && failure->code() == Errc::cancelled && stop_.stop_requested();
  if (was_stopped && !is_cancelled_) return;
  bool is_undone = rolls_back_ && storage;
  try {
    if (is_undone && run_.status == RunStatus::running) roll_back(*storage, run_.thread, run_.began_at);
  } catch (const Error& error) {
    if (error.code() != Errc::in_doubt) throw;
    detail::log(LogLevel::warning, error.what());
    is_undone = false;
  }

  const auto was_withdrawn = [&](const Request& request) {
    return request.checkpoint == run_.began_at && request.status == RequestStatus::withdrawn;
  };
  const bool was_paused = is_undone && std::ranges::any_of(database_.requests({.thread = run_.thread}), was_withdrawn);
  RunRecord ended = run_;
  end(ended, was_stopped || rolls_back_ ? RunStatus::interrupted : failure ? RunStatus::error : RunStatus::success);
  if (failure && ended.status == RunStatus::error) {
    ended.error_code = failure->code();
    ended.error = valid_utf8(failure->what());
    if (continues() && ended.attempt == 0) ended.schedule.clear();  // A refused decision is no failure of the schedule.
  }
  std::optional<RunRecord> stored;
  database_.write([&](Catalog& catalog) {
    catalog.check_claim(run_.thread);
    (void)catalog.listing(run_.thread);
    stored = find_run(catalog, run_.id);
    if (!stored || !stored->is_active()) return;
    store(catalog, *(stored = ended), is_undone);
    if (is_undone) catalog.erase("run", run_.id);
    if (was_paused) ask_again(catalog);
  });
  if (!stored) end(ended, RunStatus::interrupted);
  run_ = stored.value_or(ended);
  if (run_.status != RunStatus::success) outcome_.clear();
}

void Execution::conclude() {
  if (run_.is_active()) return feed_->advance(Feed::Stage::elsewhere);
  if (run_.status == RunStatus::error) {
    const Errc code = run_.error_code.value_or(Errc::node_failed);
    if (!run_.schedule.empty())
      detail::log(LogLevel::warning, concat("the scheduled run ", quote(run_.schedule), " failed: ", run_.error));
    feed_->publish("error", dump_json(error_of(code, run_.error)));
    outcome_ = outcome_of_error(code, run_.error);
  }
  feed_->publish("end", end_event(run_.id, run_.status));
  feed_->advance(Feed::Stage::ended, std::move(outcome_));
}

}  // namespace stepgraph::host
