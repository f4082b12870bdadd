#pragma once

#include <stepgraph/model.hpp>

namespace stepgraph::detail {

/// `usage` with its cost, or with its calls counted as unpriced. `rate` scales the prices.
[[nodiscard]] Usage priced(Usage usage, const Price& price, double rate = 1);

/// The most that a call can use, counted as an estimate. A token is at least a byte, so bytes bound tokens.
[[nodiscard]] Usage worst_case(const Prompt& prompt, const ModelSettings& settings, double rate = 1);

/// Of what a model reads in the message.
[[nodiscard]] std::size_t bytes_of(const Message& message);

}  // namespace stepgraph::detail
