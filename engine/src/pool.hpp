#pragma once

#include <cstddef>

namespace stepgraph::detail {

/// The tasks of one step. Neither call may throw.
class Work {
 public:
  virtual void run(std::size_t task) noexcept = 0;
  /// Tasks `first` up to `last` have finished, and a slow sibling has not.
  virtual void finished_early(std::size_t first, std::size_t last) noexcept = 0;

 protected:
  ~Work() = default;
};

/// Runs every task and returns when all have. The calling thread works through them, and pool threads join in only
/// once the step has proved slow, so that tiny tasks pay for no hand-off.
void run_overlapped(Work& work, std::size_t tasks, std::size_t max_concurrency);

}  // namespace stepgraph::detail
