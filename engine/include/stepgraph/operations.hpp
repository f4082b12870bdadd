#pragma once

#include <stepgraph/checkpointer.hpp>

// Reading and tidying stored threads. None of this needs the graph that wrote them.

namespace stepgraph {

/// Throws `Errc::not_found`.
[[nodiscard]] ThreadInfo find_thread(Checkpointer& checkpointer, const std::string& thread);
/// Throws `Errc::not_found`.
[[nodiscard]] Request find_request(Checkpointer& checkpointer, const std::string& id);

/// The thread's newest checkpoint as it was stored, without migrations or the writes of a half-finished step.
[[nodiscard]] Result<Json> read_thread(Checkpointer& checkpointer, const std::string& thread);
[[nodiscard]] Json read_values(Checkpointer& checkpointer, const std::string& thread, CheckpointId checkpoint);
[[nodiscard]] std::vector<CheckpointInfo> read_history(Checkpointer& checkpointer, const std::string& thread,
                                                       Page page = {});
/// The newest `page.limit` attempts, and the rest of the oldest one's record. Oldest first.
[[nodiscard]] std::vector<TraceEntry> read_trace(Checkpointer& checkpointer, const std::string& thread, Page page = {});
/// A checkpoint and what led to it. The newest may be an unfinished step, whose source is `task`.
struct StepReport {
  CheckpointInfo checkpoint{};
  Json changes{};  ///< As stored: a list of changes, or the whole state.
  std::vector<TraceEntry> attempts{};
  Usage usage{};
};
BOOST_DESCRIBE_STRUCT(StepReport, (), (checkpoint, changes, attempts, usage))

/// Newest first.
[[nodiscard]] std::vector<StepReport> read_steps(Checkpointer& checkpointer, const std::string& thread, Page page = {});
/// The input that a request showed to whoever decided it.
[[nodiscard]] Json read_shown(Checkpointer& checkpointer, const Request& request);

/// The threads that a dead process left running. `CompiledGraph::recover` continues each.
[[nodiscard]] std::vector<ThreadInfo> abandoned_threads(Checkpointer& checkpointer, ThreadQuery query = {});

/// Gives a new thread the same checkpoints and open questions. Throws `Errc::busy` while the thread runs, waits for an
/// approval or acts on one, and `in_doubt` while an effect is.
void copy_thread(Checkpointer& checkpointer, const std::string& thread, const std::string& copy);
/// Removes all that came after a checkpoint, or with 0 all checkpoints. The records of effects and decisions stay, and
/// an approval is asked for again. Throws `Errc::busy` or `in_doubt`.
void roll_back(Checkpointer& checkpointer, const std::string& thread, CheckpointId checkpoint);

/// Removes all that is stored of a thread. Throws `Errc::not_found`, or `busy` while it runs.
void delete_thread(Checkpointer& checkpointer, const std::string& thread);

struct PruneOptions {
  /// Deletes the threads that stopped before this time.
  std::optional<Time> stopped_before{};
  /// Deletes all but this many of the most recently stopped threads.
  std::optional<std::size_t> keep_threads{};
  /// In each remaining thread, removes all but this many checkpoints. Effects and decisions stay.
  std::optional<std::size_t> keep_checkpoints{};
  std::optional<std::string> graph{};
};

struct Pruned {
  std::size_t deleted = 0;
  std::size_t trimmed = 0;
};
BOOST_DESCRIBE_STRUCT(Pruned, (), (deleted, trimmed))

/// Never touches a thread that is running, is paused or has an open request.
Pruned prune(Checkpointer& checkpointer, const PruneOptions& options);

}  // namespace stepgraph
