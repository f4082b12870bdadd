#pragma once

#include <stepgraph/checkpointer.hpp>
#include <stepgraph/store.hpp>

namespace stepgraph {

/// What a graph's `prepare` may use. It should only read, since the call may yet be refused.
struct Intake {
  std::string thread{};
  Time now{};
  Checkpointer* checkpointer = nullptr;  ///< Null if the graph has none.
  Store* store = nullptr;                ///< Null if the graph has none.
  std::stop_token stop{};
  /// Sends a `custom` event, if anyone listens. Any thread may call it.
  std::function<void(Json)> emit{};
};

/// As the data of a `custom` event, the command line shows this on a terminal.
[[nodiscard]] inline Json progress(std::string_view what, std::uint64_t done, std::uint64_t total) {
  return JsonObject{{"progress", what}, {"done", done}, {"total", total}};
}

}  // namespace stepgraph
