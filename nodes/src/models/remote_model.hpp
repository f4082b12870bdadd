#pragma once

#include <stepgraph/config.hpp>

namespace stepgraph::detail {

/// The model that `settings.name` names, behind its provider's HTTP API.
[[nodiscard]] SharedModel remote_model(const Config& config, ModelSettings settings);

}  // namespace stepgraph::detail
