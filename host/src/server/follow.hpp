#pragma once

#include "service.hpp"

// Keeping a caller company while a run goes on, here or at another server.

namespace stepgraph::host {

[[nodiscard]] std::optional<RunRecord> reload(const Service& service, const std::string& run);

/// Returns once the run has stored something or ended, if `stage` is `stored`, or else once it has ended. Returns false
/// if the caller has gone. Throws `Refusal` if the server stops first.
bool await_run(const Call& call, const RunRecord& run, Feed& feed, Feed::Stage stage);

/// Answers with the run's outcome once it has one. Returns false if the caller has gone.
bool reply_with_outcome(const Call& call, const RunRecord& run, Feed& feed);

/// Streams the events that `reader` gets, of the given modes if any. Returns false if the caller has gone.
bool stream_run(const Call& call, const RunRecord& run, Feed::Reader& reader, std::optional<std::int64_t> after,
                const std::vector<std::string>& modes);

[[nodiscard]] std::string spell_event(std::int64_t id, std::string_view event, std::string_view data);

}  // namespace stepgraph::host
