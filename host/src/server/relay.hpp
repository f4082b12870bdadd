#pragma once

#include "feed.hpp"
#include "run_record.hpp"

// A run's events pass through the database only when someone at another server asks for them.

namespace stepgraph::host {

/// The side of the server that has the run.
class Relays {
 public:
  Relays(Database& database, Feeds& feeds) : database_(database), feeds_(feeds) {}

  /// Stores the new frames of each run here that is watched, and removes what is too old to be read.
  void pass_on();

 private:
  using Relay = std::unique_ptr<Feed::Reader>;

  Database& database_;
  Feeds& feeds_;
  std::map<std::string, Relay> relays_;
};

/// The side of a server that follows it.
class RelayReader {
 public:
  RelayReader(Database& database, const RunRecord& run);

  /// The frames that have come since the last call.
  [[nodiscard]] std::vector<Frame> take();

 private:
  Database& database_;
  RunRecord run_;
  std::string last_batch_;
  Time asked_at_{};
};

}  // namespace stepgraph::host
