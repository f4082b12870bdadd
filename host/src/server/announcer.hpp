#pragma once

#include <stepgraph/config.hpp>

#include "run_record.hpp"

// Notices are stored with what they tell of, and sent afterwards, so that a crash loses none.

namespace stepgraph::host {

void announce_requests(Catalog& catalog, std::span<const Request> requests);
void announce_failure(Catalog& catalog, const RunRecord& run);

/// Sends the stored notices to the notifiers of `serve.notify`, with links under `url`. One that certainly did not
/// arrive is tried again each minute for a day.
void send_notices(const Config& config, Database& database, const std::string& url, const std::stop_token& stop);

}  // namespace stepgraph::host
