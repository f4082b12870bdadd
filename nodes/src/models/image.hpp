#pragma once

#include <cstddef>

namespace stepgraph::detail {

/// Anthropic's limit, which is the lowest. A larger image in a history would fail every later call.
inline constexpr std::size_t max_image_base64 = 10'000'000;

}  // namespace stepgraph::detail
