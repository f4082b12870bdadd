#pragma once

#include "service.hpp"

namespace stepgraph::host {

/// Stores the configuration's schedules. One that is unchanged keeps its next time. Throws `Errc::invalid_input`.
void adopt_schedules(Service& service);

/// Starts a run for each schedule that is due. The run and the schedule's next time are stored together, so a time
/// fires once, whatever restarts and however many servers look. Of times that were missed, one fires if it was within a
/// day.
void fire_schedules(Service& service, Time now);

}  // namespace stepgraph::host
