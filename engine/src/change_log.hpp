#pragma once

#include "program.hpp"

// The state as a log: each checkpoint holds its step's changes, or now and then the whole state.

namespace stepgraph::detail {

/// Collects one step's changes, and decides when a snapshot is due instead.
class ChangeLog {
 public:
  ChangeLog(const StateType& type, std::size_t max_state_bytes) : type_(type), max_state_bytes_(max_state_bytes) {}

  /// Reads the state at the end of `lineage`, and goes on from there. Without this call the next record is a snapshot.
  void load(const Program& program, const std::string& thread, const std::vector<Record>& lineage, void* state);
  /// Call before `write` is applied.
  void add(const Write& write);
  /// The `state` text of the checkpoint that holds the changes added since the last call.
  [[nodiscard]] std::string take(void* state);

 private:
  void weigh(std::size_t record_bytes);

  const StateType& type_;
  std::size_t max_state_bytes_;
  JsonWriter partial_changes_;
  boost::container::small_vector<std::uint16_t, 8> replaced_;
  bool has_base_ = false;
  std::size_t measured_bytes_ = 0;  ///< The state's size when it was last encoded whole.
  std::size_t written_bytes_ = 0;   ///< Of the changes since then: the most that it can have grown.
  std::size_t load_cost_ = 0;       ///< Of the records since the last snapshot, in bytes or their worth in time.
};

/// The state at the end of a lineage. Throws `Errc::damaged`.
[[nodiscard]] JsonObject fold(const std::string& thread, const std::vector<Record>& lineage);

}  // namespace stepgraph::detail
