#pragma once

#include "service.hpp"

namespace stepgraph::host {

/// A graph with settings of its own. Each graph has one from the start, which is not stored.
struct Assistant {
  std::string assistant_id{};
  std::string graph_id{};
  std::string name{};
  std::optional<std::string> description{};
  int version = 1;
  Json config = JsonObject{};
  Json context = JsonObject{};
  Json metadata = JsonObject{};
  std::string created_at{};
  std::string updated_at{};
};
BOOST_DESCRIBE_STRUCT(Assistant, (),
                      (assistant_id, graph_id, name, description, version, config, context, metadata, created_at,
                       updated_at))

/// By its id, or a graph's own by that graph's name. Throws `Errc::not_found`.
[[nodiscard]] Assistant find_assistant(const Service& service, const std::string& id);

/// What the assistant gives each run as `Context::configurable`. Nothing, if it is gone.
[[nodiscard]] JsonObject configurable_of(const Service& service, const std::string& assistant);
[[nodiscard]] JsonObject configurable_of(const Assistant& assistant);

/// A run of the assistant that `body` names, with its order checked and confined, and no thread yet.
[[nodiscard]] RunRecord read_run_body(const Service& service, const Json& body, const std::string& by);
/// A new run of this graph, as yet with no order.
[[nodiscard]] RunRecord new_run(const ServedGraph& served, std::string thread);
/// A caller's fields for the graph's state, checked and confined.
[[nodiscard]] JsonObject read_fields(const Service& service, const ServedGraph& served, JsonObject fields);

}  // namespace stepgraph::host
