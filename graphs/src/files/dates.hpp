#pragma once

#include <stepgraph/codec.hpp>

#include "words.hpp"

namespace stepgraph::shop {

/// With the day first, and with the month first. The day is the one written, or that of a Unix time in UTC.
[[nodiscard]] Readings<Date> read_date(std::string_view typed, bool year_first = false);

struct TimeOfDay {
  std::chrono::seconds since_midnight;
  std::optional<std::chrono::minutes> offset;  ///< From UTC.
  bool has_unknown_zone;
};

[[nodiscard]] std::optional<TimeOfDay> read_time_of_day(std::string_view cell);

}  // namespace stepgraph::shop
