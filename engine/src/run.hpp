#pragma once

#include <set>

#include "alarm.hpp"
#include "journal.hpp"

// A run and its step loop. A step is plan, execute, reduce, commit, each in the file of that name.

namespace stepgraph::detail {

/// One call that runs or edits a thread.
struct Run {
  Run(const Program& compiled, const RunOptions& given, const std::string& name);

  [[nodiscard]] bool wants(StreamMode mode) const { return (modes & static_cast<unsigned>(mode)) != 0; }
  void emit(const Event& event);
  /// Learns a fact about a task, and stores it with the next flush.
  void note(const Note& fact);
  void flush() const {
    if (journal != nullptr) journal->flush();
  }

  const Program& program;
  const RunOptions& options;
  const std::string& thread;
  Journal* journal = nullptr;  ///< Null without a checkpointer.
  Progress progress;
  unsigned modes;
  bool passes_interrupts = false;  ///< The caller asked to go past the `interrupt_before` that the thread stands at.
  bool recovering = false;
  std::atomic<bool> announced = false;

  std::optional<Alarm> deadline;
  std::mutex budgeting;  ///< Makes a look at the budget and the reservation that follows one act.
  std::mutex attempts;
  std::mutex listening;
  std::exception_ptr listener_failure;
};

enum class TaskState : std::uint8_t { pending, finished, paused, failed };

struct Task {
  Task(NodeId id, PendingSend* sent) : node(id), send(sent) {}

  /// For a finished task, which has no error and, being alone in its step, nothing encoded.
  void reuse_for(NodeId id) {
    node = id;
    state = TaskState::pending;
    saved = output.to_parent = output.diverted = false;
    send = nullptr;
    output.writes.clear();
    output.go_to.clear();
  }

  NodeId node;
  TaskState state = TaskState::pending;
  bool saved = false;  ///< Its output is in a task record.
  PendingSend* send;
  Output output;
  std::string encoded;  ///< Its output as it would be saved, which reducing does not use up.
  std::exception_ptr error;
};

struct Subgraph;

/// A graph in the middle of a run: the top one, or a subgraph for the length of its task.
struct Frame {
  Frame(Run& of, const Graph& compiled, void* values) : run(of), graph(compiled), state(values) {}

  Run& run;
  const Graph& graph;
  void* state;
  std::stop_token stop;
  Frontier frontier;
  boost::container::small_vector<Task, 6> tasks;
  std::vector<PendingSend> spent_sends;
  std::int64_t step = 0;         ///< Of the tasks in hand.
  bool resumed = false;          ///< They were loaded, and not planned by this call.
  Provenance provenance;         ///< Kept only with a checkpointer.
  ChangeLog* changes = nullptr;  ///< Of the top graph, with a checkpointer.
  Subgraph* inner = nullptr;     ///< Null in the top graph.
  std::vector<Event> events;     ///< Held back until their step is stored.

  [[nodiscard]] const Node& node_of(const Task& task) const { return graph.nodes[task.node]; }
  [[nodiscard]] const void* input_of(const Task& task) const {
    return task.send != nullptr ? task.send->payload.get() : state;
  }
  /// Whether the node runs under an approval, its own or a subgraph's, and must not run twice unasked.
  [[nodiscard]] bool is_guarded(const Node& node) const;
  /// Unique among the tasks of a top-level step, at every depth: "billing#9f2c/pay@2".
  [[nodiscard]] std::string path_of(const Task& task) const;
  [[nodiscard]] std::string_view task_prefix() const;
  [[nodiscard]] const TaskMemory* memory_of(const Task& task) const;
  [[nodiscard]] Event event(StreamMode mode, std::string_view node, Json data) const;
  /// An error that names the thread, the step and the node.
  [[nodiscard]] Error error(Errc code, std::optional<NodeId> node, std::string_view problem,
                            std::exception_ptr cause = {}) const;
};

/// One try at a task: what its `Context` reads and changes.
struct Attempt {
  /// What only a node that uses its `Context` needs, so that a plain one does not pay to set it up.
  struct Details {
    std::size_t questions = 0;
    RequestKind paused_for = RequestKind::question;
    /// A fault that fails the task even if the node catches it, and that no retry or handler may pass over.
    std::exception_ptr fatal;
    std::string tokens;             ///< Emitted since the last result was recorded.
    std::set<std::string> effects;  ///< The names of those that have returned a result.
  };

  /// Calls `use` with the details, under a lock, since a node may share its context between threads.
  template <class Use>
  auto with_details(const Use& use) {
    const std::lock_guard lock(frame.run.attempts);
    if (!details) details = std::make_unique<Details>();
    return use(*details);
  }
  [[nodiscard]] bool has_fatal() const { return details && details->fatal; }

  Frame& frame;
  const Task& task;
  int number;
  const std::stop_token* stop;
  std::atomic<bool> paused = false;
  std::unique_ptr<Details> details{};
};

enum class Stop { finished, paused };

// run.cpp
/// Runs steps until nothing is left or the run pauses. Throws if it fails, or after `budget` steps.
Stop drive(Frame& frame, std::int64_t budget);
/// The steps that a call may take from START, or from a checkpoint. These match LangGraph's counts.
[[nodiscard]] std::int64_t step_budget(const Frame& frame);

// plan.cpp
void plan(Frame& frame);
/// Gives the planned tasks what earlier calls learned about them.
void restore_tasks(Frame& frame);

// execute.cpp
/// Runs the pending tasks. Returns whether all tasks are now finished.
bool execute(Frame& frame);
[[nodiscard]] std::string describe_exception(const std::exception_ptr& error);

// reduce.cpp
/// Applies the tasks' writes, and finds the next frontier.
void reduce(Frame& frame, bool consume = true);
/// Applies the writes of a half-finished step's finished tasks. If they cannot all apply, every task is pending again.
void apply_finished(Frame& frame);
/// Takes out of the finished tasks' writes those to a field that they conflict over.
void drop_conflicting_writes(Frame& frame);
/// Items get their ids before anyone sees or stores the write.
inline void name_items(const Frame& frame, Write& write) {
  if (const auto name = frame.graph.state->fields[write.field].name_items) name(write.value.get(), write.overwrite);
}
void apply(Frame& frame, Write& write);
/// Calls `look` while the state shows `writes`, and leaves both as they were.
void preview(Frame& frame, const Writes& writes, const std::function<void()>& look);

// route.cpp
/// Adds the task's successors to the frontier. Its routers see the state as it is.
void route(Frame& frame, Task& task);
void note_arrival(Frame& frame, const Task& task);
/// Throws unless every target of the task's Command exists and can take what it is sent.
void check_command(const Frame& frame, const Task& task);

// commit.cpp
void commit(Frame& frame);
void write_checkpoint(Frame& frame, Source source);
/// Stores an edit of the top graph's state in the middle of a step, whose finished tasks stay finished.
void checkpoint_edit(Frame& frame);
void save_task(Frame& frame, Task& task);
/// Flushes, and then tells the listener of the steps that are now safe.
void publish(Frame& frame);

// gates.cpp
/// Opens a request for each task that waits at a gate. Returns whether any does, which holds back the whole step.
bool held_at_gate(Frame& frame);
/// Opens a request for each node that just ran and has `interrupt_after`.
bool pauses_after(Frame& frame);
/// Whether an earlier call's `interrupt_after` still holds this graph.
bool held_after(const Frame& frame);
/// Opens a request if nobody knows whether the task had its effect.
bool held_in_doubt(Frame& frame, const Task& task, std::string_view cause = {});
void open_request(Frame& frame, const Task& task, RequestKind kind, Json question = {}, Json answer_schema = {},
                  std::optional<Duration> lifetime = {});

}  // namespace stepgraph::detail
