#include <ranges>
#include <set>
#include <stepgraph/operations.hpp>

#include "change_log.hpp"
#include "format.hpp"
#include "pool.hpp"

namespace stepgraph {
namespace {

using namespace detail;

[[noreturn]] void no_such_thread(const std::string& thread) {
  throw Error(Errc::not_found, concat("there is no thread ", quote(thread)), {.thread = thread});
}

bool has_stopped(const ThreadInfo& info) { return info.status != Status::running && info.status != Status::paused; }

/// Claims a thread that may be pruned, unless it has changed since `info` was listed.
Checkpointer::Claim claim_if_idle(Checkpointer& checkpointer, const ThreadInfo& info) {
  Checkpointer::Claim claim = checkpointer.try_claim(info.thread);
  const bool idle = claim && checkpointer.threads({.thread = info.thread}) == std::vector{info} &&
                    checkpointer.requests({.thread = info.thread, .open_only = true, .limit = 1}).empty();
  return idle ? claim : nullptr;
}

void add_newest_first(const std::string& thread, const Record& record, std::vector<TraceEntry>& trace) {
  try {
    const auto entries = from_json<std::vector<std::vector<Json>>>(parse_json(record.trace));
    for (const auto& entry : entries | std::views::reverse) {
      trace.push_back({record.id, record.step, from_json<std::string>(entry.at(0)), from_json<int>(entry.at(1)),
                       from_json<std::int64_t>(entry.at(2)), from_json<std::vector<std::string>>(entry.at(3)),
                       entry.size() > 4 ? from_json<std::string>(entry[4]) : ""});
    }
  } catch (const std::exception& error) {
    report_damage(thread, record.id, error.what());
  }
}

/// Removes all but the newest `keep` checkpoints. Returns whether there were more.
bool trim(Checkpointer& checkpointer, const std::string& thread, std::size_t keep) {
  std::vector<Record> kept = checkpointer.records(thread, {.limit = keep + 1}, LogView::checkpoints);
  if (kept.size() <= keep) return false;
  kept.pop_back();

  Commit commit{.thread = thread,
                .expected_head = checkpointer.records(thread, {.limit = 1}, LogView::all).at(0).id,
                .drop_before = kept.back().id};
  for (Record& record : kept | std::views::reverse) {
    if (record.parent >= commit.drop_before) continue;
    record.state = dump_json(read_values(checkpointer, thread, record.id));
    commit.records.push_back(std::move(record));
  }
  // A decision keeps what it was shown, so that moves into the request before its checkpoint goes.
  for (Request& request : checkpointer.requests({.thread = thread})) {
    const bool decided = request.status != RequestStatus::withdrawn && !request.shows_only_its_question();
    if (!decided || request.checkpoint >= commit.drop_before || !request.shown.is_null()) continue;
    request.shown = read_shown(checkpointer, request);
    commit.requests.push_back(std::move(request));
  }
  checkpointer.commit(commit);
  return true;
}

/// Trims threads side by side, so that they share their commits.
class Trimming final : public Work {
 public:
  Trimming(Checkpointer& checkpointer, std::span<const ThreadInfo> threads, std::size_t keep)
      : checkpointer_(checkpointer), threads_(threads), keep_(std::min<std::size_t>(keep, INT64_MAX - 1)) {}

  /// Returns how many had more checkpoints than are kept.
  std::size_t finish() {
    constexpr std::size_t at_once = 32;
    run_overlapped(*this, threads_.size(), at_once);
    if (failure_) std::rethrow_exception(failure_);
    return trimmed_;
  }

 private:
  void run(std::size_t index) noexcept override {
    if (has_failed_) return;
    try {
      const Checkpointer::Claim claim = claim_if_idle(checkpointer_, threads_[index]);
      if (claim && trim(checkpointer_, threads_[index].thread, keep_)) ++trimmed_;
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }
  void finished_early(std::size_t /*first*/, std::size_t /*last*/) noexcept override {}

  Checkpointer& checkpointer_;
  std::span<const ThreadInfo> threads_;
  std::size_t keep_;
  std::atomic<std::size_t> trimmed_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

std::size_t erase_idle(Checkpointer& checkpointer, std::span<const ThreadInfo> threads) {
  constexpr std::size_t threads_per_commit = 200;
  std::size_t erased = 0;
  for (std::size_t first = 0; first < threads.size(); first += threads_per_commit) {
    std::vector<std::string> doomed;
    std::vector<Checkpointer::Claim> claims;
    for (const ThreadInfo& info : threads.subspan(first) | std::views::take(threads_per_commit)) {
      if (claims.emplace_back(claim_if_idle(checkpointer, info))) doomed.push_back(info.thread);
    }
    if (!doomed.empty()) checkpointer.erase(doomed);
    erased += doomed.size();
  }
  return erased;
}

}  // namespace

ThreadInfo find_thread(Checkpointer& checkpointer, const std::string& thread) {
  std::vector<ThreadInfo> found = checkpointer.threads({.thread = thread});
  if (found.empty()) no_such_thread(thread);
  return std::move(found.front());
}

Request find_request(Checkpointer& checkpointer, const std::string& id) {
  std::vector<Request> found = checkpointer.requests({.id = id});
  if (found.empty()) throw Error(Errc::not_found, concat("there is no request ", quote(id)));
  return std::move(found.front());
}

Result<Json> read_thread(Checkpointer& checkpointer, const std::string& thread) {
  std::optional<StoredThread> stored = checkpointer.load(thread);
  if (!stored) no_such_thread(thread);
  const Record& head = stored->lineage.back();
  const StoredFrontier frontier = read_body(thread, head);
  Result<Json> result{{thread,
                       stored->info.status,
                       head.id,
                       frontier.tasks(),
                       std::move(stored->open_requests),
                       {},
                       stored->info.error}};
  result.values = fold(thread, stored->lineage);
  result.usage = frontier.usage;
  for (const StoredJoin& join : frontier.joins) {
    if (!join.missing.empty()) result.unfired_joins.push_back({join.node, join.missing});
  }
  return result;
}

Json read_values(Checkpointer& checkpointer, const std::string& thread, CheckpointId checkpoint) {
  const std::vector<Record> lineage = checkpointer.lineage(thread, checkpoint);
  if (lineage.empty())
    throw Error(Errc::not_found, concat("thread ", quote(thread), " has no checkpoint ", checkpoint),
                {.thread = thread});
  return fold(thread, lineage);
}

std::vector<CheckpointInfo> read_history(Checkpointer& checkpointer, const std::string& thread, Page page) {
  std::vector<CheckpointInfo> history;
  for (const Record& record : checkpointer.records(thread, page, LogView::checkpoints))
    history.push_back(describe(thread, record));
  return history;
}

std::vector<TraceEntry> read_trace(Checkpointer& checkpointer, const std::string& thread, Page page) {
  std::vector<TraceEntry> trace;
  while (trace.size() < page.limit) {
    const std::vector<Record> records = checkpointer.records(thread, {.before = page.before}, LogView::all);
    if (records.empty()) break;
    page.before = records.back().id;
    for (const Record& record : records) {
      if (trace.size() < page.limit && !record.trace.empty()) add_newest_first(thread, record, trace);
    }
  }
  std::ranges::reverse(trace);
  return trace;
}

std::vector<StepReport> read_steps(Checkpointer& checkpointer, const std::string& thread, Page page) {
  std::vector<StepReport> steps;

  // One more than is wanted, since a step's usage is what it adds to that of the one before.
  for (Page log{.before = page.before}; steps.size() <= page.limit;) {
    const std::vector<Record> records = checkpointer.records(thread, log, LogView::all_with_state);
    if (records.empty()) break;
    log.before = records.back().id;
    for (const Record& record : records) {
      if (record.is_checkpoint()) {
        const Usage so_far = total(read_body(thread, record).usage);
        if (!steps.empty() && steps.back().checkpoint.source != Source::input) steps.back().usage -= so_far;
        steps.push_back({describe(thread, record), parse_json(record.state), {}, so_far});
      } else if (steps.empty()) {
        steps.push_back({{.id = record.id,
                          .parent = record.parent,
                          .step = record.step,
                          .source = Source::task,
                          .time = record.time}});
      }
      if (!record.trace.empty()) add_newest_first(thread, record, steps.back().attempts);
    }
  }
  steps.resize(std::min(steps.size(), page.limit));
  for (StepReport& step : steps) {
    std::ranges::reverse(step.attempts);
    if (step.checkpoint.source == Source::task) step.usage = {};
  }
  return steps;
}

Json read_shown(Checkpointer& checkpointer, const Request& request) {
  if (!request.shown.is_null()) return request.shown;
  return request.shows_only_its_question() ? request.question
                                           : read_values(checkpointer, request.thread, request.checkpoint);
}

std::vector<ThreadInfo> abandoned_threads(Checkpointer& checkpointer, ThreadQuery query) {
  query.status = Status::running;
  const std::size_t offset = std::exchange(query.offset, 0);
  const std::size_t limit = std::exchange(query.limit, SIZE_MAX);
  std::vector<ThreadInfo> running = checkpointer.threads(query);
  // Listed again after the look at the claim, since the run may have ended in between.
  std::erase_if(running, [&](const ThreadInfo& info) {
    return checkpointer.is_claimed(info.thread) || checkpointer.threads({.thread = info.thread}) != std::vector{info};
  });
  running.erase(running.begin(), running.begin() + static_cast<std::ptrdiff_t>(std::min(offset, running.size())));
  running.resize(std::min(limit, running.size()));
  return running;
}

void delete_thread(Checkpointer& checkpointer, const std::string& thread) {
  const Checkpointer::Claim claim = checkpointer.try_claim(thread);
  if (!claim)
    throw Error(Errc::busy, concat("thread ", quote(thread), " is running; cancel it first"), {.thread = thread});
  (void)find_thread(checkpointer, thread);
  checkpointer.erase({&thread, 1});
  if (!checkpointer.threads({.thread = thread}).empty())
    throw Error(Errc::busy, concat("thread ", quote(thread), " has a queued run; cancel it first"), {.thread = thread});
}

Pruned prune(Checkpointer& checkpointer, const PruneOptions& options) {
  if (options.keep_checkpoints == 0U) throw Error(Errc::invalid_input, "a thread must keep at least one checkpoint");
  std::vector<ThreadInfo> stopped = checkpointer.threads({.graph = options.graph});
  std::erase_if(stopped, std::not_fn(has_stopped));
  std::ranges::sort(stopped, std::greater{},
                    [](const ThreadInfo& info) { return std::tie(info.updated_at, info.thread); });

  const auto is_recent = [&](const ThreadInfo& info) {
    return info.updated_at >= options.stopped_before.value_or(Time::min());
  };
  const std::span<const ThreadInfo> all = stopped;
  const std::size_t kept =
      std::min<std::size_t>(std::ranges::count_if(all, is_recent), options.keep_threads.value_or(SIZE_MAX));
  Pruned pruned{.deleted = erase_idle(checkpointer, all.subspan(kept))};
  if (options.keep_checkpoints)
    pruned.trimmed = Trimming(checkpointer, all.first(kept), *options.keep_checkpoints).finish();
  return pruned;
}

}  // namespace stepgraph
