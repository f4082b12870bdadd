#pragma once

#include <stepgraph/detail/catalog.hpp>

namespace stepgraph::host {

enum class RunStatus { pending, running, success, error, interrupted };
BOOST_DESCRIBE_ENUM(RunStatus, pending, running, success, error, interrupted)

enum class Multitask { enqueue, reject, interrupt, rollback };
BOOST_DESCRIBE_ENUM(Multitask, enqueue, reject, interrupt, rollback)

/// All but `input` continue an earlier run, with its settings.
enum class Action { input, resume, approve, reject, answer, recover };
BOOST_DESCRIBE_ENUM(Action, input, resume, approve, reject, answer, recover)

/// What a run is to do, checked and confined. It is stored only until the run ends, since it may hold secrets.
struct Order {
  Action action = Action::input;
  Json fields{};  ///< The input, the edit that goes with a resume, or an approver's edits by pointer.
  Json answer{};  ///< For a resume, the answers by request id.
  CheckpointId checkpoint = 0;
  std::string request{};
  std::string by{};
  std::string comment{};
  Json base_configurable{};  ///< The assistant's, and over it that of the run that this one continues.
  Json configurable{};       ///< The caller's.
  std::optional<std::int64_t> recursion_limit{};
  std::vector<std::string> interrupt_before{};
  std::vector<std::string> interrupt_after{};
  std::vector<std::string> stream_modes{};
  bool resumable = false;
  std::string schedule{};  ///< The configured one whose input it takes.
  bool streamed = false;   ///< Its caller waits for its events, perhaps at another server.

  [[nodiscard]] bool adds_pauses() const { return !interrupt_before.empty() || !interrupt_after.empty(); }
  /// `base` with `base_configurable` and then `configurable` laid over it.
  [[nodiscard]] Json configurable_over(const Json& base) const;
};
BOOST_DESCRIBE_STRUCT(Order, (),
                      (action, fields, answer, checkpoint, request, by, comment, base_configurable, configurable,
                       recursion_limit, interrupt_before, interrupt_after, stream_modes, resumable, schedule, streamed))

struct RunRecord {
  std::string id{};
  std::string thread{};
  std::string graph{};
  std::string assistant{};
  RunStatus status = RunStatus::pending;
  Json metadata = JsonObject{};
  Multitask multitask = Multitask::enqueue;
  Time created_at{};
  Time updated_at{};
  std::optional<Order> order{};
  bool is_temporary = false;  ///< Its thread goes when it ends, unless that waits for someone.
  std::string schedule{};     ///< The one that started it, or the run that it continues.

  int attempt = 0;
  int stalls = 0;               ///< Attempts in a row that began at the same checkpoint.
  CheckpointId began_at = 0;    ///< The thread's checkpoint before the run.
  CheckpointId checkpoint = 0;  ///< Before the latest attempt and, once it has ended, after it.
  bool paused = false;
  std::optional<Errc> error_code{};
  std::string error{};

  [[nodiscard]] bool is_active() const { return status <= RunStatus::running; }
  [[nodiscard]] Json shown() const;
};
BOOST_DESCRIBE_STRUCT(RunRecord, (),
                      (id, thread, graph, assistant, status, metadata, multitask, created_at, updated_at, order,
                       is_temporary, schedule, attempt, stalls, began_at, checkpoint, paused, error_code, error))

using detail::Catalog;
using detail::Entry;

/// What one server asks of whichever has a run.
enum class Signal { interrupt, rollback, watch };
BOOST_DESCRIBE_ENUM(Signal, interrupt, rollback, watch)

[[nodiscard]] std::optional<RunRecord> find_run(Catalog& catalog, const std::string& id);
/// Oldest first.
[[nodiscard]] std::vector<RunRecord> active_runs(Catalog& catalog, const std::string& thread,
                                                 std::size_t limit = SIZE_MAX);
[[nodiscard]] RunRecord read_run(const Entry& entry);
/// Throws `Errc::graph_mismatch` if the thread has run another graph, or is about to.
void check_graph(Catalog& catalog, const detail::Listing& thread, const std::string& graph);
void save_run(Catalog& catalog, const RunRecord& run);
void send_signal(Catalog& catalog, const RunRecord& run, Signal signal);
/// `interrupt` or `rollback`, if the run has been told to stop.
[[nodiscard]] std::optional<Signal> find_cancel(Catalog& catalog, const std::string& run);

/// Keeps the settings of a run that has paused, failed or been cancelled, for whatever continues it.
void carry_settings(Catalog& catalog, const RunRecord& run, const Order& order);
/// For a thread that has nothing left to continue.
void drop_settings(Catalog& catalog, const std::string& thread);
/// What is kept for the thread, as a run. It has no order if nothing is.
[[nodiscard]] RunRecord find_settings(Catalog& catalog, const std::string& thread);
/// Gives a run the settings of the one that it continues, under its own `configurable`. As in LangGraph, a resume has
/// only the limit and the pauses that it names.
void inherit_settings(RunRecord& run, const RunRecord& earlier);

/// JSON that may nest as deep as a stored value, within its wrapping.
template <class T>
[[nodiscard]] std::string stored_text(const T& value) {
  JsonWriter out;
  Codec<T>::write(out, value, JsonPath::envelope());
  return out.take();
}

}  // namespace stepgraph::host
