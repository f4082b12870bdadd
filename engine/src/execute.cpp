#include <random>

#include "pool.hpp"
#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

using std::chrono::steady_clock;

/// Whether `test` holds for `error`. It does not for one that is no `E`.
template <class E, class Test>
bool holds_for(const std::exception_ptr& error, const Test& test) {
  try {
    std::rethrow_exception(error);
  } catch (const E& caught) {
    return test(caught);
  } catch (...) {
    return false;
  }
}

bool is_transient(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->code() == Errc::timeout : dynamic_cast<const std::logic_error*>(&error) == nullptr;
}

Duration retry_delay(const RetryPolicy& policy, int attempt) {
  const double full =
      std::min(static_cast<double>(policy.initial_delay.count()) * std::pow(policy.backoff, attempt - 1),
               static_cast<double>(policy.max_delay.count()));
  std::random_device entropy;
  return Duration(std::llround(policy.jitter ? full * std::uniform_real_distribution(0.5, 1.0)(entropy) : full));
}

/// Takes one task from pending to finished, paused or failed. A task that was told to stop stays pending.
/// The optional parts are kept out of line, so that a plain task runs through one small function.
class TaskRunner {
 public:
  TaskRunner(Frame& frame, Task& task) : frame_(frame), run_(frame.run), task_(task), node_(frame.node_of(task)) {}

  [[gnu::always_inline]] void run() noexcept {
    if (task_.state != TaskState::pending || frame_.stop.stop_requested()) return;
    try {
      if (run_.journal != nullptr) {
        run_recorded();
      } else if (node_.results) {
        run_cached();
      } else {
        run_attempts();
      }
    } catch (...) {
      fail(std::current_exception());
    }
  }

 private:
  /// Brackets the task with the records that keep an approved node from running twice.
  [[gnu::noinline]] void run_recorded() {
    if (held_in_doubt(frame_, task_)) {
      task_.state = TaskState::paused;
      return;
    }
    guarded_ = !node_.inner && frame_.is_guarded(node_);
    if (guarded_) {
      run_.note({frame_.path_of(task_), NoteKind::started});
      run_.flush();
    }
    run_cached();
    if (run_.journal->has_open_requests()) withdraw_outdated_requests();
    if (task_.state == TaskState::finished) {
      if (frame_.tasks.size() > 1) encode_output();
    } else if (guarded_ && (task_.state == TaskState::paused || !may_have_acted_)) {
      run_.note({frame_.path_of(task_), NoteKind::stopped});
    } else if (guarded_) {
      held_in_doubt(frame_, task_, task_.error ? describe_exception(task_.error) : "the run was stopped");
    }
  }

  /// What the task asked before, and has now gone past.
  void withdraw_outdated_requests() const {
    if (task_.state != TaskState::finished && task_.state != TaskState::paused) return;
    const std::string path = frame_.path_of(task_);
    if (handled_) run_.journal->withdraw_inside(path);
    for (const RequestKind kind : {RequestKind::question, RequestKind::budget, RequestKind::wait}) {
      if (task_.state == TaskState::finished || kind != paused_for_)
        run_.journal->close(kind, path, RequestStatus::withdrawn);
    }
  }

  void encode_output() {
    try {
      for (Write& write : task_.output.writes) name_items(frame_, write);
      JsonWriter out;
      write_output(out, *frame_.graph.state, task_.output);
      task_.encoded = out.take();
    } catch (const Error& error) {
      throw frame_.error(error.code(), task_.node, error.what());
    }
  }

  [[nodiscard]] bool said_not_done() const {
    return task_.error && holds_for<Error>(task_.error, [](const Error& error) {
             return error.cause() && holds_for<NotDone>(error.cause(), [](const NotDone&) { return true; });
           });
  }

  [[gnu::noinline]] void run_cached() {
    if (!node_.results) return run_attempts();
    const void* input = frame_.input_of(task_);
    std::string key = node_.cache_key ? node_.cache_key(input) : ResultCache::key_of(*node_.input, input);
    // A task that has begun before, or that a person answered, belongs to this visit and not just to its input.
    const bool fresh = frame_.memory_of(task_) == nullptr;
    if (std::optional<Output> known = fresh ? node_.results->find(key, run_.program.options.clock()) : std::nullopt) {
      task_.output = std::move(*known);
      task_.state = TaskState::finished;
      return trace(0, {});
    }
    run_attempts();
    if (task_.state == TaskState::finished && fresh && !handled_) {
      node_.results->keep(std::move(key), task_.output, *node_.input, input, run_.program.options.clock());
    }
  }

  [[gnu::always_inline]] void run_attempts() {
    for (int number = 1;; ++number) {
      if (run_.journal != nullptr || run_.wants(StreamMode::tasks)) {
        attempt_observed(number);
      } else {
        attempt(number);
      }
      if (task_.state != TaskState::failed || !prepare_retry(number)) return;
    }
  }

  /// Waits out the back-off, or else leaves the error to the node's handler and returns false.
  [[gnu::noinline]] bool prepare_retry(int failed_attempt) {
    if (!recoverable() || (guarded_ && timed_out())) return false;
    if (failed_attempt >= node_.retry.max_attempts || !worth_retrying()) return handle_error(), false;
    task_.state = TaskState::pending;
    task_.error = nullptr;
    return sleep_unless_stopped(retry_delay(node_.retry, failed_attempt), frame_.stop);
  }

  [[gnu::noinline]] void attempt_observed(int number) {
    const auto announce = [&](std::string_view what) {
      if (!run_.wants(StreamMode::tasks)) return;
      JsonObject data{{"event", what}, {"attempt", number}};
      if (task_.error) data["error"] = valid_utf8(describe_exception(task_.error));
      if (task_.state == TaskState::paused) data["paused"] = true;
      run_.emit(frame_.event(StreamMode::tasks, node_.name, std::move(data)));
    };
    announce("start");
    const auto began = steady_clock::now();
    const std::size_t requests_before = run_.journal != nullptr ? run_.journal->requests_opened() : 0;
    attempt(number);
    may_have_acted_ |= !said_not_done();
    // A task that only waits on, as it does at every answer to a sibling, adds nothing to the trace.
    if (task_.state != TaskState::paused || run_.journal->requests_opened() != requests_before) {
      trace(number, std::chrono::duration_cast<Duration>(steady_clock::now() - began));
    }
    announce("end");
  }

  void trace(int number, Duration duration) const {
    if (run_.journal == nullptr) return;
    const std::string error = task_.error                         ? describe_exception(task_.error)
                              : task_.state == TaskState::pending ? "stopped"
                                                                  : "";
    run_.journal->add_trace(
        {frame_.graph.path_of(task_.node), number, duration, *frame_.graph.state, task_.output.writes, error});
  }

  [[gnu::always_inline]] void attempt(int number) {
    node_.timeout ? attempt_within(number, *node_.timeout) : attempt_until(number, frame_.stop);
  }

  [[gnu::noinline]] void attempt_within(int number, Duration timeout) {
    const Alarm alarm(frame_.stop, timeout);
    attempt_until(number, alarm.token());
  }

  [[gnu::always_inline]] void attempt_until(int number, const std::stop_token& stop) {
    Attempt attempt{frame_, task_, number, &stop};
    std::exception_ptr error = call_body(attempt);
    if (!error && !attempt.paused && !attempt.has_fatal() && !stop.stop_requested()) {
      task_.state = TaskState::finished;
      if (!task_.output.go_to.empty() || task_.output.to_parent) check_command(frame_, task_);
      return;
    }
    discard(attempt, std::move(error));
  }

  [[gnu::noinline]] void discard(Attempt& attempt, std::exception_ptr error) {
    task_.output = {};
    const Attempt::Details details = attempt.with_details([](Attempt::Details& known) { return std::move(known); });
    paused_for_ = details.paused_for;
    if (!attempt.paused && !details.tokens.empty())
      run_.note({frame_.path_of(task_), NoteKind::partial, Json(valid_utf8(details.tokens))});
    if (details.fatal) {
      fail(details.fatal);
    } else if (attempt.paused) {
      task_.state = TaskState::paused;
    } else if (!attempt.stop->stop_requested()) {
      fail(std::move(error));
    } else if (!frame_.stop.stop_requested()) {
      const auto limit = std::chrono::duration_cast<std::chrono::milliseconds>(node_.timeout.value_or(Duration{}));
      fail(std::make_exception_ptr(
          frame_.error(Errc::timeout, task_.node, concat("passed its timeout of ", limit.count(), " ms"))));
    }
  }

  [[gnu::always_inline]] std::exception_ptr call_body(Attempt& attempt) {
    try {
      if (node_.inner) {
        attempt.paused = run_subgraph(frame_, task_, *attempt.stop) == Stop::paused;
      } else {
        Context context(attempt);
        node_.body(frame_.input_of(task_), context, task_.output);
      }
      return nullptr;
    } catch (...) {
      return node_.inner ? std::current_exception() : blame_node(std::current_exception());
    }
  }

  [[nodiscard, gnu::noinline]] std::exception_ptr blame_node(const std::exception_ptr& cause) const {
    return std::make_exception_ptr(frame_.error(Errc::node_failed, task_.node, describe_exception(cause), cause));
  }

  void fail(std::exception_ptr error) {
    const bool ours = holds_for<Error>(error, [](const Error&) { return true; });
    task_.error = ours ? std::move(error) : blame_node(error);
    task_.state = TaskState::failed;
  }

  /// Retries and handlers are for faults of the node, not of the graph or the store.
  [[nodiscard]] bool recoverable() const {
    return holds_for<Error>(task_.error, [](const Error& error) {
      return error.code() == Errc::node_failed || error.code() == Errc::timeout;
    });
  }

  [[nodiscard]] bool timed_out() const {
    return holds_for<Error>(task_.error, [](const Error& error) { return error.code() == Errc::timeout; });
  }

  [[nodiscard]] bool worth_retrying() const {
    return holds_for<Error>(task_.error, [&](const Error& error) {
      return holds_for<std::exception>(error.cause() ? error.cause() : task_.error, [&](const std::exception& cause) {
        return node_.retry.retry_on ? node_.retry.retry_on(cause) : is_transient(cause);
      });
    });
  }

  void handle_error() {
    // Going on would bury a doubt.
    if (!node_.on_error || (guarded_ && may_have_acted_)) return;
    if (node_.inner && run_.progress.any_doubt(frame_.path_of(task_) + '/')) return;
    holds_for<Error>(task_.error,
                     [&](const Error& error) { return node_.on_error(frame_.state, error, task_.output), true; });
    task_.output.diverted = !task_.output.go_to.empty();
    task_.state = TaskState::finished;
    task_.error = nullptr;
    handled_ = true;
    check_command(frame_, task_);
  }

  Frame& frame_;
  Run& run_;
  Task& task_;
  const Node& node_;
  bool handled_ = false;
  bool guarded_ = false;
  bool may_have_acted_ = false;
  RequestKind paused_for_ = RequestKind::question;
};

class StepWork final : public Work {
 public:
  explicit StepWork(Frame& frame) : frame_(frame) {}

  void run(std::size_t task) noexcept override { TaskRunner(frame_, frame_.tasks[task]).run(); }

  void finished_early(std::size_t first, std::size_t last) noexcept override {
    try {
      for (std::size_t task = first; task < last; ++task) save_task(frame_, frame_.tasks[task]);
      frame_.run.flush();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the end of the step meets the same error, and reports it.
    }
  }

 private:
  Frame& frame_;
};

}  // namespace

bool execute(Frame& frame) {
  if (frame.tasks.size() > 1) {
    StepWork work(frame);
    run_overlapped(work, frame.tasks.size(), frame.run.options.max_concurrency);
    return std::ranges::all_of(frame.tasks, [](const Task& task) { return task.state == TaskState::finished; });
  }
  Task& task = frame.tasks.front();
  if (task.node == start_node) {
    move_writes(std::move(frame.frontier.input), task.output.writes);
    task.state = TaskState::finished;
  } else {
    TaskRunner(frame, task).run();
  }
  return task.state == TaskState::finished;
}

std::string describe_exception(const std::exception_ptr& error) {
  std::string text = "an exception that is not a std::exception";
  holds_for<std::exception>(error, [&](const std::exception& caught) { return text = caught.what(), true; });
  return text;
}

}  // namespace stepgraph::detail
