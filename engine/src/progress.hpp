#pragma once

#include <map>
#include <mutex>

#include "format.hpp"

namespace stepgraph::detail {

enum class NoteKind {
  finished,    ///< data: a `StoredOutput`.
  unfinished,  ///< The task's output was of no use, so it runs again.
  approved,
  released,  ///< Past `interrupt_before`.
  voided,    ///< An edit took back the approval or release.
  started,   ///< An approved task began, and must not begin again unasked.
  stopped,   ///< It ended in a known way, and may begin again.
  answers,   ///< data: all its answers so far.
  payload,   ///< data: its Send payload as an approver edited it.
  step,      ///< data: a `StoredStep` of the subgraph that the task runs.
  effect,    ///< data: an `Effect`.
  settled,   ///< A person said how it ended, and it may begin again.
  memo,      ///< data: an `Effect` that is done, and that was only worth not repeating.
  partial,   ///< data: the tokens of an attempt that did not finish.
  spend,     ///< data: a `Usage` to add to its node's.
  budget,    ///< data: the run's new `Budget`.
  trace,     ///< Says nothing; its record carries a trace.
};
BOOST_DESCRIBE_ENUM(NoteKind, finished, unfinished, approved, released, voided, started, stopped, answers, payload,
                    step, effect, settled, memo, partial, spend, budget, trace)

/// The body of a task record: one fact about one task of the unfinished step.
struct Note {
  std::string task{};
  NoteKind kind = NoteKind::trace;
  Json data{};
};
BOOST_DESCRIBE_STRUCT(Note, (), (task, kind, data))

[[nodiscard]] Note effect_note(const Effect& effect);

template <class T>
struct Versioned {
  T value;
  int graph_version;
};

struct TaskMemory {
  std::optional<Versioned<StoredOutput>> output;
  std::optional<Versioned<Json>> payload;
  std::vector<Versioned<StoredStep>> steps;
  JsonArray answers;
  bool approved = false;
  bool released = false;
  bool started = false;
  bool settled = false;
  std::string partial;
};

/// What is known of the unfinished step's tasks, at every depth, by task path. A live run and a loaded one build it
/// from the same notes. Safe to share between threads.
class Progress {
 public:
  void apply(const Note& note, int graph_version);

  /// Null if nothing is known. Only notes about this task, or the end of its step, change what it points to.
  [[nodiscard]] const TaskMemory* find(const std::string& task) const;
  [[nodiscard]] std::optional<Effect> effect(const std::string& task, const std::string& name) const;
  [[nodiscard]] std::optional<Effect> effect_in_doubt(const std::string& task) const;
  /// Of the task, and of the tasks inside it.
  [[nodiscard]] std::vector<DoneEffect> done_effects(const std::string& task) const;
  /// The path of a task that may or may not have had its effect.
  [[nodiscard]] std::optional<std::string> any_doubt(const std::string& prefix = {}) const;
  [[nodiscard]] Carried carried() const;
  /// By task: the tokens of each attempt that did not finish.
  [[nodiscard]] std::map<std::string, std::string> partial() const;
  [[nodiscard]] std::pair<Usage, Budget> spending() const;
  /// Starts from these totals, in place of any others.
  void carry_on(std::map<std::string, Usage> usage, Budget budget);
  [[nodiscard]] bool empty() const { return !used_.load(std::memory_order_relaxed); }

  /// Forgets the effects of a top-level task that has committed, and of the tasks inside it.
  void end_visit(const std::string& task);
  /// Forgets all that is not `Carried`.
  void end_step();
  /// Forgets the effects too. What was spent stays spent.
  void clear();

 private:
  void note_use();

  mutable std::mutex mutex_;
  std::atomic<bool> used_ = false;

  std::map<std::string, TaskMemory> tasks_;
  std::map<std::string, std::map<std::string, Effect>> effects_;
  std::map<std::string, Usage> usage_;
  Budget budget_;
};

}  // namespace stepgraph::detail
