#pragma once

#include <functional>
#include <stepgraph/usage.hpp>

namespace stepgraph {

/// A position in a thread's log. Later records have larger ids, and 0 means none.
using CheckpointId = std::int64_t;

/// `unused` is the status of a thread that has no checkpoint yet.
enum class Status { unused, running, paused, done, rejected, failed, cancelled };
BOOST_DESCRIBE_ENUM(Status, unused, running, paused, done, rejected, failed, cancelled)

enum class RequestKind {
  approval,  ///< Before a node with `requires_approval`.
  before,    ///< `interrupt_before`.
  after,     ///< `interrupt_after`.
  question,  ///< `Context::interrupt`.
  in_doubt,  ///< An effect or an approved node started, and nobody knows whether it happened.
  budget,    ///< The next call could break the run's budget. Approval raises it.
  wait,      ///< `Context::wait`. Nobody decides it: the run goes on when it is resumed.
};
BOOST_DESCRIBE_ENUM(RequestKind, approval, before, after, question, in_doubt, budget, wait)

/// `withdrawn`: the state was edited or the run moved on, so the request no longer applies.
enum class RequestStatus { open, approved, rejected, answered, expired, withdrawn };
BOOST_DESCRIBE_ENUM(RequestStatus, open, approved, rejected, answered, expired, withdrawn)

/// An effect of `Context::once` that has happened.
struct DoneEffect {
  std::string name{};
  std::string key{};
  Json result{};
  bool operator==(const DoneEffect&) const = default;
};
BOOST_DESCRIBE_STRUCT(DoneEffect, (), (name, key, result))

/// A pause that waits for a person, and afterwards the record of what they decided.
struct Request {
  std::string id{};
  std::string thread{};
  std::string node{};  ///< The path through subgraphs, such as "billing/pay".
  std::string task{};  ///< Tells apart the Sends to one node, and its visits inside a subgraph.
  RequestKind kind = RequestKind::approval;
  CheckpointId checkpoint = 0;  ///< The state that the request is bound to.
  int graph_version = 0;
  Json question{};
  Json answer_schema{};  ///< The JSON Schema of the answer, or of the result of an effect in doubt.
  Json shown{};          ///< The task's input, where that is not simply the state at `checkpoint`.
  /// What the task had done already in this visit. No decision undoes or repeats it.
  std::vector<DoneEffect> effects{};
  Time created_at{};
  std::optional<Time> expires_at{};  ///< For a wait: when the thread is due to be resumed.

  RequestStatus status = RequestStatus::open;
  std::string by{};
  std::string comment{};
  Json answer{};  ///< The answer to a question, or the edits that came with an approval.
  std::optional<Time> decided_at{};

  [[nodiscard]] bool has_expired(Time now) const {
    return kind != RequestKind::wait && expires_at && *expires_at <= now;
  }
  /// The other kinds show the task's input.
  [[nodiscard]] bool shows_only_its_question() const {
    return kind == RequestKind::question || kind == RequestKind::budget || kind == RequestKind::wait;
  }
  bool operator==(const Request&) const = default;
};
BOOST_DESCRIBE_STRUCT(Request, (),
                      (id, thread, node, task, kind, checkpoint, graph_version, question, answer_schema, shown, effects,
                       created_at, expires_at, status, by, comment, answer, decided_at))

/// A join that some of its sources reached, and others did not.
struct UnfiredJoin {
  std::string node{};
  std::vector<std::string> missing{};
  bool operator==(const UnfiredJoin&) const = default;
};
BOOST_DESCRIBE_STRUCT(UnfiredJoin, (), (node, missing))

/// Where a thread stands.
struct ThreadState {
  std::string thread{};
  Status status = Status::unused;
  CheckpointId checkpoint = 0;
  std::vector<std::string> next{};  ///< The node of each unfinished task.
  std::vector<Request> requests{};  ///< The open ones, oldest first.
  std::vector<UnfiredJoin> unfired_joins{};
  std::string error{};                   ///< Why it failed.
  std::map<std::string, Usage> usage{};  ///< Of models since the last input, by node. `total(usage)` adds it up.
  /// By task: the tokens that it had emitted when it failed or was stopped. They are not an answer.
  std::map<std::string, std::string> partial{};
};

template <class S>
struct Result : ThreadState {
  S values{};
};

/// A thread as listings show it.
struct ThreadInfo {
  std::string thread{};
  std::string graph{};
  int graph_version = 0;
  Status status = Status::unused;
  std::string error{};
  Time created_at{};
  Time updated_at{};  ///< When a run last started or stopped, or the state was last edited.
  bool operator==(const ThreadInfo&) const = default;
};
BOOST_DESCRIBE_STRUCT(ThreadInfo, (), (thread, graph, graph_version, status, error, created_at, updated_at))

/// What wrote a record. The first four are checkpoints; the rest belong to a step that has not finished.
enum class Source { input, loop, update, fork, task, effect };
BOOST_DESCRIBE_ENUM(Source, input, loop, update, fork, task, effect)

struct CheckpointInfo {
  CheckpointId id = 0;
  CheckpointId parent = 0;
  std::int64_t step = 0;
  Source source = Source::loop;
  Time time{};
  std::vector<std::string> next{};
  bool operator==(const CheckpointInfo&) const = default;
};
BOOST_DESCRIBE_STRUCT(CheckpointInfo, (), (id, parent, step, source, time, next))

/// An entry of a thread's history. Its state is read from the store when `values()` is called.
template <class S>
struct Checkpoint : CheckpointInfo {
  std::function<S()> values{};
};

/// One page of a log, newest first. For the next page, pass the last entry's id as `before`.
struct Page {
  std::size_t limit = 100;
  CheckpointId before = 0;
};

/// One attempt at one task.
struct TraceEntry {
  CheckpointId record = 0;
  std::int64_t step = 0;
  std::string node{};
  int attempt = 0;  ///< From 1. 0 is a result taken from the node's cache.
  std::int64_t duration_us = 0;
  std::vector<std::string> writes{};  ///< The names of the fields written.
  std::string error{};
};
BOOST_DESCRIBE_STRUCT(TraceEntry, (), (record, step, node, attempt, duration_us, writes, error))

}  // namespace stepgraph
