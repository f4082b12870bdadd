#pragma once

#include "service.hpp"

// The providers' Batch APIs. A request's `custom_id` is its position.

namespace stepgraph::detail {

/// Returns the batch's id. Throws `NotDone` if it certainly was not created.
[[nodiscard]] std::string create_batch(const Service& service, std::vector<JsonObject> bodies,
                                       const std::stop_token& stop);

/// By position: the reply's body, or an error body. Under "" there may be one for all that are missing.
/// Empty until the batch has ended.
[[nodiscard]] std::optional<std::map<std::string, Json>> read_batch(const Service& service, const std::string& id,
                                                                    const std::stop_token& stop);

}  // namespace stepgraph::detail
