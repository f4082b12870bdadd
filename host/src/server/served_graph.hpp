#pragma once

#include <stepgraph/host.hpp>

namespace stepgraph::host {

/// A graph, and how its state is spelled in LangGraph's API.
struct ServedGraph {
  ServedGraph(detail::HostedGraph given, JsonObject defaults);

  /// The values as the API shows them: empty optionals are absent, and messages are LangChain's.
  [[nodiscard]] Json show(Json values) const;
  /// A caller's fields, with messages as the state has them.
  [[nodiscard]] JsonObject take(JsonObject fields) const;
  /// What the configuration gives as input, to any run or to one of this schedule.
  [[nodiscard]] JsonObject defaults_for(const std::string& schedule) const;
  /// Null if there is no node at this path.
  [[nodiscard]] const Outline* node_at(std::string_view path) const;

  detail::HostedGraph hosted;
  JsonObject default_input;
  std::map<std::string, JsonObject> scheduled_input;
  Outline outline;
  Json input_schema;
  std::string assistant_id;
  bool needs_approval;
  std::vector<std::string> message_fields;
  std::vector<std::string> optional_fields;
  std::vector<std::string> file_fields;  ///< Paths that are results and not input.
};

[[nodiscard]] Json show_message(const Json& stored);

/// `{id, value}` for each request, but for `interrupt_before` and `interrupt_after`.
[[nodiscard]] JsonArray interrupts_of(std::span<const Request> requests);

}  // namespace stepgraph::host
