#pragma once

#include "run.hpp"

namespace stepgraph::detail {

/// A subgraph for the length of one task. Its steps are notes about that task, so they are part of the parent's
/// unfinished step, and its state is rebuilt from the task's input and those notes.
struct Subgraph {
  /// Goes on from the task's stored steps, if it has any.
  Subgraph(Frame& outer, const Task& outer_task);
  Subgraph(const Subgraph&) = delete;
  Subgraph& operator=(const Subgraph&) = delete;

  /// Runs on. If the subgraph finishes, `output` holds what it gives to its parent.
  Stop run(const std::stop_token& stop, Output& output);
  /// Call before `write` is applied.
  void observe(const Write& write);
  /// Stores the writes observed since the last call, and the frontier. `ran` is empty for an edit.
  void end_step(const NodeIds& ran);

  Frame& parent;
  const Task& task;
  const SubgraphSpec& spec;
  std::string path;    ///< Of the task.
  std::string prefix;  ///< Of the tasks inside it.
  Box state;
  Frame frame;
  std::vector<std::uint32_t> visits;  ///< By node: the finished steps that it ran in.
  std::optional<Targets> exit;        ///< Set by a Command to the parent.

 private:
  enum class Written : std::uint8_t { reduced, set, overwritten };

  void restore(const Versioned<StoredStep>& stored);
  Writes own_writes();

  bool restoring_ = false;
  JsonWriter step_writes_;
  /// What a subgraph on its parent's state has written. A replaced field is read from the final state instead.
  Writes reductions_;
  std::vector<Written> written_;
};

/// Runs the task's subgraph on from wherever it is. If it finishes, the task has its output.
Stop run_subgraph(Frame& frame, Task& task, const std::stop_token& stop);

}  // namespace stepgraph::detail
