#pragma once

#include "frontier.hpp"
#include "upgrade.hpp"

// The JSON in a record's `body`. Names are stored, never ids, so that a thread outlives changes to its graph.

namespace stepgraph::detail {

struct StoredWrite {
  std::string field;
  Json value;
  bool overwrite = false;
};
BOOST_DESCRIBE_STRUCT(StoredWrite, (), (field, value, overwrite))

struct StoredSend {
  std::string node;
  Json payload;
  std::string key;
  bool command = false;
};
BOOST_DESCRIBE_STRUCT(StoredSend, (), (node, payload, key, command))

struct StoredJoin {
  std::string node;
  std::vector<std::string> arrived;
  std::vector<std::string> missing;
};
BOOST_DESCRIBE_STRUCT(StoredJoin, (), (node, arrived, missing))

enum class EffectState { started, done, not_done };
BOOST_DESCRIBE_ENUM(EffectState, started, done, not_done)

struct Effect {
  std::string task;
  std::string name;
  std::string key;
  EffectState state = EffectState::started;
  bool safe_to_repeat = false;
  Json result;  ///< Until it is done: the schema of the result.

  [[nodiscard]] bool in_doubt() const { return state == EffectState::started && !safe_to_repeat; }
};
BOOST_DESCRIBE_STRUCT(Effect, (), (task, name, key, state, safe_to_repeat, result))

/// How a frontier came about, which edits and deploys need to know.
struct Provenance {
  std::vector<std::string> last;  ///< The first two tasks of the latest finished step.
  std::vector<std::string> from;  ///< The nodes that led to the pending tasks. Empty if unknown.
};

/// What outlasts a step without being state.
struct Carried {
  std::vector<Effect> effects{};  ///< Of visits that an edit cut short.
  std::map<std::string, Usage> usage{};
  Budget budget{};
};

/// A checkpoint's body, and the end of a subgraph's step.
struct StoredFrontier {
  std::vector<std::string> next;
  std::optional<std::vector<std::string>> triggered;  ///< Where it differs from `next`.
  std::vector<StoredSend> sends;
  std::vector<std::string> deferred;
  std::vector<StoredJoin> joins;
  std::vector<StoredWrite> input;
  std::vector<std::string> commanded;
  bool diverted = false;
  std::vector<std::string> last;
  std::optional<std::vector<std::string>> from;  ///< Where it differs from `last`.
  std::vector<Effect> effects;
  std::map<std::string, Usage> usage;
  Budget budget;

  /// The node of every pending task.
  [[nodiscard]] std::vector<std::string> tasks() const;
};
BOOST_DESCRIBE_STRUCT(StoredFrontier, (),
                      (next, triggered, sends, deferred, joins, input, commanded, diverted, last, from, effects, usage,
                       budget))

struct StoredOutput {
  std::vector<StoredWrite> writes;
  std::vector<std::string> go_to;
  std::vector<StoredSend> sends;
  bool to_parent = false;
  bool diverted = false;
};
BOOST_DESCRIBE_STRUCT(StoredOutput, (), (writes, go_to, sends, to_parent, diverted))

/// One step of a subgraph.
struct StoredStep {
  std::vector<std::string> ran;
  std::vector<StoredWrite> writes;
  StoredFrontier frontier;
  std::optional<StoredOutput> exit;  ///< The Commands to the parent that ended the subgraph.
};
BOOST_DESCRIBE_STRUCT(StoredStep, (), (ran, writes, frontier, exit))

void write_write(JsonWriter& out, const StateType& type, const Write& write);
void write_output(JsonWriter& out, const StateType& type, const Output& output);
/// Gives each Send its key, unless they have them.
void name_sends(const Graph& graph, std::vector<PendingSend>& sends);
/// Also names the Sends.
void write_frontier(JsonWriter& out, const Graph& graph, Frontier& frontier, const Provenance& provenance,
                    const Carried& carried);

/// Parses a record's body. Throws `Errc::damaged`.
[[nodiscard]] StoredFrontier read_body(const std::string& thread, const Record& checkpoint);
[[nodiscard]] CheckpointInfo describe(const std::string& thread, const Record& checkpoint);

/// Turns stored names and values into those of a graph. Throws, naming the node or field, if it has no such thing.
class Decoder {
 public:
  Decoder(const Program& program, const Graph& graph, int stored_version)
      : graph_(graph), upgrade_(program, stored_version) {}

  [[nodiscard]] NodeId node(const std::string& name) const;
  [[nodiscard]] Box payload(NodeId node, Json payload) const;
  [[nodiscard]] Writes writes(const std::vector<StoredWrite>& stored) const;
  [[nodiscard]] Targets targets(const StoredOutput& stored) const;
  [[nodiscard]] Frontier frontier(const StoredFrontier& stored) const;
  [[nodiscard]] Provenance provenance(const StoredFrontier& stored) const;

 private:
  [[nodiscard]] JoinId join_id(const StoredJoin& stored) const;

  const Graph& graph_;
  Upgrade upgrade_;
};

}  // namespace stepgraph::detail
