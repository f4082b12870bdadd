#pragma once

#include "subgraph.hpp"

namespace stepgraph::detail {

/// A stored thread, loaded into a run. Nothing reaches the store before `run` or `finish`.
class Session {
 public:
  enum class Access { read, change, change_or_create };

  /// To change a thread is to claim it. Throws `Errc::busy`, `not_found` or `graph_mismatch`.
  Session(const Program& program, std::string thread, const RunOptions& options, Into into, Access access);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] Frame& frame() { return frame_; }
  [[nodiscard]] Journal& journal() const { return *run_.journal; }
  [[nodiscard]] bool exists() const { return stored_.has_value(); }

  /// Loads the newest checkpoint and its unfinished step, or an earlier checkpoint alone.
  void load(CheckpointId checkpoint = 0);
  /// Loads only the state, for a call that drops whatever was pending.
  void load_values(CheckpointId checkpoint = 0);
  /// Throws unless this graph can go on with the loaded tasks, at every depth.
  void check_can_continue();
  /// Throws `Errc::in_doubt` if `action` would bury an effect whose outcome nobody knows.
  void refuse_if_in_doubt(std::string_view action);

  /// Runs from the tasks in hand, stores the outcome and reports it.
  void run();
  /// Stores the thread's new status and reports it.
  void finish(Status status);
  void report();

 private:
  const std::vector<Record>& lineage_of(CheckpointId checkpoint);
  void load_progress();
  /// Runs `read`, and explains a stored name or value that this graph does not have.
  void decoding(const std::function<void()>& read) const;

  const Program& program_;
  std::string thread_;
  Into into_;
  Checkpointer::Claim claim_;
  std::optional<StoredThread> stored_;
  std::vector<Record> earlier_;
  std::optional<Journal> journal_;
  ChangeLog changes_;
  Run run_;
  Frame frame_;
};

/// Throws `Errc::invalid_input` if the graph has none.
Checkpointer& checkpointer_of(const Program& program);

/// Calls `visit` with the task at this path and the frame that holds it. Throws `Errc::graph_mismatch` if none is.
void visit_task(Frame& frame, const std::string& path, const std::function<void(Frame&, Task&)>& visit);

/// Rejects the open requests that are past their time. Returns whether that ended the run.
bool reject_expired(Session& session);
/// Records the answer to a question, or the outcome of an effect in doubt.
void record_answer(Session& session, const Request& request, const Json& answer, const Decision& decision);
/// The open request with this id. Throws why it cannot be decided if there is none.
Request open_request_by_id(Session& session, const std::string& id);

}  // namespace stepgraph::detail
