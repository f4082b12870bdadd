#pragma once

#include <stepgraph/detail/state_type.hpp>
#include <stepgraph/thread.hpp>

namespace stepgraph {

/// The kinds of event. Combine them with `|`.
enum class StreamMode : std::uint8_t {
  values = 1,        ///< The state after each step.
  updates = 2,       ///< Each task's writes, once its step is committed.
  custom = 4,        ///< `Context::emit`.
  tokens = 8,        ///< `Context::emit_token`.
  tasks = 16,        ///< The start and end of each attempt at a task.
  checkpoints = 32,  ///< Each stored checkpoint.
  all = 63,
};
BOOST_DESCRIBE_ENUM(StreamMode, values, updates, custom, tokens, tasks, checkpoints, all)

constexpr StreamMode operator|(StreamMode a, StreamMode b) {
  return static_cast<StreamMode>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// Something that happened in a run. It refers to the run's memory, so copy what you keep past the callback.
struct Event {
  StreamMode mode = StreamMode::values;
  std::string_view subgraph{};  ///< The path of the subgraph that it comes from; empty in the top graph.
  std::string_view node{};      ///< Empty for `values` and `checkpoints`.
  std::int64_t step = 0;
  /// `updates`: an object of the written fields. `custom`, `tokens`: what was emitted.
  /// `tasks`: `{"event": "start" | "end", "attempt", "error"?}`. `checkpoints`: a `CheckpointInfo`.
  Json data{};
  std::string_view message{};  ///< `tokens`: the id of the message that they belong to, if it is known.
  const detail::StateType* state_type = nullptr;
  const void* state = nullptr;

  /// The state of a `values` event, without a copy. Null for other events, and in a subgraph of another type.
  template <class S>
  [[nodiscard]] const S* values() const {
    return state != nullptr && *state_type->value->id == typeid(S) ? static_cast<const S*>(state) : nullptr;
  }
  [[nodiscard]] Json values_as_json() const;
};

/// Called by one thread at a time. The run waits for it, and fails if it throws.
using Listener = std::function<void(const Event&)>;

}  // namespace stepgraph
