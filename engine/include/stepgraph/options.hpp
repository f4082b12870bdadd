#pragma once

#include <any>
#include <map>
#include <stepgraph/checkpointer.hpp>
#include <stepgraph/command.hpp>
#include <stepgraph/events.hpp>
#include <stepgraph/intake.hpp>
#include <stop_token>

namespace stepgraph {

struct RetryPolicy {
  int max_attempts = 1;
  Duration initial_delay = std::chrono::milliseconds(500);
  double backoff = 2;
  Duration max_delay = std::chrono::seconds(128);
  bool jitter = true;  ///< Waits a random 50 to 100% of each delay.
  /// Which errors to retry. By default all but `std::logic_error` and stepgraph's own, except timeouts.
  std::function<bool(const std::exception&)> retry_on{};
};

/// Reuses a node's result for the same input, within this process.
struct CachePolicy {
  std::optional<Duration> time_to_live{};
  std::size_t max_entries = 1024;
};

template <class S>
struct NodeOptions {
  /// Only a recorded approval lets the node run, and each visit asks again.
  bool requires_approval = false;
  /// The fields of the node's input that an approver may change.
  std::vector<std::string> editable{};
  /// Sees the state with an approver's changes. If it throws, the approval is refused and the request stays open.
  std::function<void(const S&)> validate_edit{};
  /// Where a rejection goes, in place of the node's edges. Without it the run ends as `rejected`.
  std::string on_reject{};
  /// After this long, an undecided request of this node is rejected.
  std::optional<Duration> expires_after{};
  /// An approved node that was cut short may run again unasked, as when all its effects go through `Context::once`.
  bool safe_to_repeat = false;
  bool interrupt_before = false;
  bool interrupt_after = false;
  /// Waits until no other task is left.
  bool defer = false;
  /// Every node that this one's `Command`s may name. Lets `compile` check them and drawings show them.
  std::vector<std::string> destinations{};
  RetryPolicy retry{};
  /// Of each attempt.
  std::optional<Duration> timeout{};
  /// Stands in for the node when its attempts are used up. A `go_to` replaces the node's edges.
  std::function<Command<S>(const S&, const Error&)> on_error{};
  std::optional<CachePolicy> cache{};
  /// What the cached result depends on. By default the node's whole input.
  std::function<std::string(const S&)> cache_key{};
};

/// How threads stored by one version of a graph become threads of the next.
struct Migration {
  /// Old name to new. Inside a subgraph: `{"billing/pay", "transfer"}`.
  std::map<std::string, std::string> nodes{};
  /// Old name to new. An empty new name drops the field.
  std::map<std::string, std::string> fields{};
  /// Changes the stored state, after the renames.
  std::function<void(JsonObject&)> state{};
};

struct Limits {
  std::size_t state_bytes = std::size_t{256} << 20U;  ///< As JSON; also the size of any one record.
  std::size_t tasks_in_step = 1'000'000;
};

struct CompileOptions {
  std::shared_ptr<Checkpointer> checkpointer{};
  std::shared_ptr<Store> store{};
  std::vector<std::string> interrupt_before{};
  std::vector<std::string> interrupt_after{};
  Limits limits{};
  Clock clock = system_time;
};

struct RunOptions {
  /// For `invoke` on a graph with a checkpointer. Left empty, a new thread gets a random name.
  std::string thread{};
  /// For `invoke`: throws `Errc::stale` if the thread exists, so that a job named by its id starts only once.
  bool must_be_new = false;
  /// For `invoke`: applies the input to this earlier checkpoint, on a new branch.
  CheckpointId checkpoint = 0;
  std::int64_t recursion_limit = 10'000;
  /// The most tasks of one step that run at once.
  std::size_t max_concurrency = 256;
  /// How long this call may run.
  std::optional<Duration> deadline{};
  /// Cancels the run. The thread can be resumed afterwards.
  std::stop_token stop{};
  /// Anything that nodes need and that must not be stored, such as clients and keys. See `Context::get`.
  std::any context{};
  /// The run is a trial, as in an evaluation: `Context::once` runs only the effects that allow it.
  bool rehearsal = false;
  /// Settings of this call, such as a server's caller gives in `config.configurable`. The engine never stores them.
  Json configurable{};
  /// For models. It is stored, and holds until the thread's next input.
  Budget budget{};
  /// Called once the run is on disk, before its first node starts.
  std::function<void()> on_stored{};
  StreamMode stream = StreamMode::updates;
  Listener on_event{};
};

struct UpdateOptions {
  /// The node whose edges lead on from the edit. By default the one that ran last.
  std::string as_node{};
  /// Forks from this checkpoint instead of editing the newest.
  CheckpointId checkpoint = 0;
  /// Starts the thread if it does not exist.
  bool create = false;
};

/// Who decides a request, and why.
struct Decision {
  std::string by{};
  std::string comment{};
  /// With an approval: new values for editable parts of the node's input, by JSON pointer.
  std::vector<std::pair<std::string, Json>> set{};
};

/// Answers by request id.
using Answers = std::map<std::string, Json>;

}  // namespace stepgraph
