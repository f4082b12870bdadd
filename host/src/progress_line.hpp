#pragma once

#include <stepgraph/events.hpp>

namespace stepgraph::host {

/// Shows the progress of slow work on standard error, if that is a terminal, and wipes it away afterwards.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  /// Passes over data that `progress` did not make.
  void show(const Json& data);
  void clear();

 private:
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  bool shown_ = false;
};

}  // namespace stepgraph::host
