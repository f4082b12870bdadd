#pragma once

#include "invocation.hpp"

namespace stepgraph::host {

/// A state as indented lines. Nothing is cut short, since someone may approve on the strength of it.
[[nodiscard]] std::string render_values(const Json& values, const std::string& indent);
/// To the second, in UTC.
[[nodiscard]] std::string format_time(Time time);
/// What an open request asks, in a line.
[[nodiscard]] std::string describe_request(const Request& request);
/// Who decided what and when, in a line.
[[nodiscard]] std::string describe_decision(const Request& request);

/// Prints where a thread stands and what to type next. `decided` is its audit trail, where that is wanted.
void print_thread(const Invocation& invocation, const detail::HostedGraph* hosted, const Result<Json>& thread,
                  const std::optional<std::vector<Request>>& decided = {});
/// Whether what the request shows is a `Send`'s payload, and not a state.
[[nodiscard]] bool is_for_a_send(const Request& request);

}  // namespace stepgraph::host
