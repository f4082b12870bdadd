#include "subgraph.hpp"

namespace stepgraph::detail {
namespace {

Error stop_error(const Frame& frame) {
  if (frame.run.options.stop.stop_requested()) return frame.error(Errc::cancelled, {}, "the run was cancelled");
  return frame.error(Errc::timeout, {}, "the run passed its deadline");
}

[[noreturn]] void rethrow_with_partial(const Frame& frame, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    throw Error(error.code(), error.what(),
                {error.thread(), error.node(), error.cause(), frame.run.progress.partial()});
  }
}

/// Keeps what an unfinished step achieved, and says why it is unfinished. A failure outranks a pause.
Stop suspend(Frame& frame) {
  for (Task& task : frame.tasks) save_task(frame, task);
  for (const Task& task : frame.tasks) {
    if (task.state == TaskState::failed) rethrow_with_partial(frame, task.error);
  }
  if (std::ranges::find(frame.tasks, TaskState::pending, &Task::state) != frame.tasks.end()) {
    rethrow_with_partial(frame, std::make_exception_ptr(stop_error(frame)));
  }
  return Stop::paused;
}

/// Ends a step whose tasks have all finished. Returns whether the run pauses after it.
bool finish_step(Frame& frame) {
  try {
    reduce(frame);
    // A subgraph's step may be flushed by a sibling at any moment, so its pause is recorded first.
    const bool inner_pause =
        frame.graph.pauses_after && frame.inner != nullptr && !frame.inner->exit && pauses_after(frame);
    commit(frame);
    return inner_pause || (frame.graph.pauses_after && frame.inner == nullptr && pauses_after(frame));
  } catch (const Error& error) {
    frame.events.clear();
    for (Task& task : frame.tasks) {
      save_task(frame, task);
      if (frame.run.journal != nullptr) held_in_doubt(frame, task, error.what());
    }
    if (error.code() == Errc::invalid_value || error.code() == Errc::limit_exceeded) {
      throw frame.error(error.code(), frame.tasks.size() == 1 ? std::optional(frame.tasks[0].node) : std::nullopt,
                        error.what());
    }
    throw;
  }
}

}  // namespace

std::int64_t step_budget(const Frame& frame) {
  return std::min(frame.run.options.recursion_limit, INT64_MAX - 2) + (frame.resumed ? 2 : 1);
}

Stop drive(Frame& frame, std::int64_t budget) {
  if (frame.resumed && held_after(frame)) return Stop::paused;
  const bool journaled = frame.run.journal != nullptr;
  for (;; --budget) {
    if (budget == 0) {
      throw frame.error(Errc::recursion_limit, {},
                        concat("reached the recursion limit of ", frame.run.options.recursion_limit,
                               " steps; end the loop or raise RunOptions::recursion_limit"));
    }
    if (frame.tasks.empty()) return Stop::finished;
    if (journaled && held_at_gate(frame)) return Stop::paused;
    // START has no body, so the input and its step share a commit.
    if ((journaled || frame.run.modes != 0) && frame.tasks[0].node != start_node) publish(frame);

    if (!execute(frame)) return suspend(frame);
    const bool paused = finish_step(frame);
    if (frame.inner != nullptr && frame.inner->exit) return Stop::finished;

    ++frame.step;
    frame.resumed = false;
    plan(frame);
    if (paused) return Stop::paused;
  }
}

}  // namespace stepgraph::detail
