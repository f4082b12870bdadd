#pragma once

#include <stop_token>

namespace stepgraph::host {

/// A token that stops at the first SIGINT or SIGTERM. A second one ends the process as usual.
[[nodiscard]] std::stop_token stop_on_interrupt();

}  // namespace stepgraph::host
