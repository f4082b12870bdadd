#pragma once

#include <stepgraph/config.hpp>

#include "run_record.hpp"

// Notices are stored with what they tell of, and sent afterwards, so that a crash loses none.

namespace stepgraph::host {

struct Service;

/// Those of `serve.notify`, or by default all.
[[nodiscard]] std::vector<std::string> notifiers_to_tell(const Settings& settings);

void announce_requests(Catalog& catalog, std::span<const Request> requests);
/// Keeps a schedule's failed run for the inbox, in place of any earlier one. With `announces`, also stores a notice.
void note_failure(Catalog& catalog, const RunRecord& run, bool announces);
void clear_failure(Catalog& catalog, const std::string& schedule);
/// The failed run of each schedule that has had no success since.
[[nodiscard]] std::vector<RunRecord> noted_failures(Catalog& catalog);

/// Sends the stored notices, with links under `url`. One that certainly did not arrive is tried again each minute for a
/// day.
void send_notices(const Service& service, const std::string& url, const std::stop_token& stop);

}  // namespace stepgraph::host
