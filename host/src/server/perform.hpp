#pragma once

#include "run_record.hpp"
#include "served_graph.hpp"

namespace stepgraph::host {

/// Where a run's events go, as the API names them.
struct Audience {
  std::function<bool()> is_listening;
  std::function<void(std::string_view event, std::string data)> tell;
};

/// The graph on `storage`, with the order's added pauses.
[[nodiscard]] AnyGraph graph_for(const detail::HostedGraph& hosted, const std::shared_ptr<Checkpointer>& storage,
                                 const Order& order);
/// The graph's own, with the order's `configurable` and limit.
[[nodiscard]] RunOptions options_for(const detail::HostedGraph& hosted, const Order& order);

/// Carries out an order on a thread of `storage`, and tells the audience, if there is one. Throws what the engine does.
Result<Json> perform(const ServedGraph& served, const std::shared_ptr<Checkpointer>& storage, const std::string& thread,
                     const Order& order, const std::stop_token& stop, const Audience& audience = {});

/// What a caller that waited is answered.
[[nodiscard]] std::string outcome_of(const ServedGraph& served, Result<Json> thread);
[[nodiscard]] Json error_of(Errc code, std::string_view message);
[[nodiscard]] std::string outcome_of_error(Errc code, std::string_view message);

/// The first and last events of a stream.
[[nodiscard]] std::string metadata_event(const std::string& run, int attempt);
[[nodiscard]] std::string end_event(const std::string& run, RunStatus status);

}  // namespace stepgraph::host
