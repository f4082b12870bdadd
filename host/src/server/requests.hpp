#pragma once

#include "service.hpp"

namespace stepgraph::host {

/// A request without what it shows, and with its `description`, its `graph` and the `schedule` that started its thread.
[[nodiscard]] JsonObject describe_for_list(const Service& service, Request request);
/// The first paragraph of the graph's summary, in a short line. Empty if there is none.
[[nodiscard]] std::string gist_of(const Service& service, const Request& request);

}  // namespace stepgraph::host
