#pragma once

#include <map>
#include <stepgraph/codec.hpp>

namespace stepgraph {

/// What model calls have used.
struct Usage {
  std::int64_t calls = 0;
  std::int64_t input_tokens = 0;  ///< With those read from a cache or written to one.
  std::int64_t cached_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  std::int64_t output_tokens = 0;  ///< With reasoning.
  double known_cost = 0;           ///< Of the calls that have a price, in the currency of the prices.
  std::int64_t unpriced_calls = 0;
  /// Calls that are under way, broke off or were not reported. Each counts as the most that it could have used.
  std::int64_t estimated_calls = 0;

  /// Empty if any call's price is unknown.
  [[nodiscard]] std::optional<double> cost() const {
    return unpriced_calls == 0 ? std::optional(known_cost) : std::nullopt;
  }
  [[nodiscard]] std::int64_t tokens() const { return input_tokens + output_tokens; }
  Usage& operator+=(const Usage& other);
  Usage& operator-=(const Usage& other);
  bool operator==(const Usage&) const = default;
};
BOOST_DESCRIBE_STRUCT(Usage, (),
                      (calls, input_tokens, cached_tokens, cache_write_tokens, output_tokens, known_cost,
                       unpriced_calls, estimated_calls))

[[nodiscard]] Usage total(const std::map<std::string, Usage>& by_node);

/// The most that a run may use.
struct Budget {
  std::optional<double> money{};
  std::optional<std::int64_t> tokens{};

  [[nodiscard]] bool is_set() const { return money || tokens; }
  /// Itself if `usage` is within it. Otherwise each limit that is passed is doubled, or raised to `usage` if that is
  /// more.
  [[nodiscard]] Budget raised_for(const Usage& usage) const;
  bool operator==(const Budget&) const = default;
};
BOOST_DESCRIBE_STRUCT(Budget, (), (money, tokens))

}  // namespace stepgraph
