#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace stepgraph {

using Time = std::chrono::sys_time<std::chrono::microseconds>;
using Date = std::chrono::sys_days;
using Duration = std::chrono::microseconds;

/// The source of wall-clock time for records and expiry. Tests supply their own.
using Clock = std::function<Time()>;

[[nodiscard]] Time system_time();

/// Returns false, early, if `stop` is requested.
bool sleep_unless_stopped(Duration duration, const std::stop_token& stop);

/// An instant as whole seconds and the rest, which holds any `system_clock` time point exactly.
struct Instant {
  std::chrono::sys_seconds seconds{};
  std::chrono::nanoseconds fraction{};
};

/// "2027-01-02".
[[nodiscard]] std::string format_date(Date date);
/// RFC 3339 in UTC, such as "2027-01-02T09:30:00.25Z".
[[nodiscard]] std::string format_instant(Instant instant);
/// Reads "2027-01-02" or RFC 3339 with any offset.
[[nodiscard]] std::optional<Instant> parse_instant(std::string_view text);

}  // namespace stepgraph
