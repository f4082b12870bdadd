#pragma once

#include "service.hpp"

namespace stepgraph::host {

/// Stores the configuration's schedules, and returns the next time of each. One that is unchanged keeps its next time.
/// Throws `Errc::invalid_input`.
[[nodiscard]] std::map<std::string, Time> adopt_schedules(Service& service);

/// Gives each of their inputs to its graph's `prepare`, on storage in memory, and logs what is refused. No node runs.
void try_schedules(const Service& service, const std::stop_token& stop);

/// Starts a run for each schedule that is due. The run and the schedule's next time are stored together, so a time
/// fires once, whatever restarts and however many servers look. Of times that were missed, one fires if it was within a
/// day.
void fire_schedules(Service& service, Time now);

}  // namespace stepgraph::host
