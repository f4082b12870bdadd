#pragma once

#include <memory>
#include <stepgraph/time.hpp>

namespace cctz {
class time_zone;
}

namespace stepgraph {

/// A zone of the system's IANA database. Cheap to copy.
class TimeZone {
 public:
  /// Such as "Asia/Tokyo". Throws `Errc::invalid_input`.
  explicit TimeZone(const std::string& name);

  /// What its clocks show at `time`.
  [[nodiscard]] std::chrono::local_seconds local(std::chrono::sys_seconds time) const;
  /// When its clocks first show `time` or, if they skip it, when they skip.
  [[nodiscard]] std::chrono::sys_seconds instant(std::chrono::local_seconds time) const;
  /// By a `strftime` pattern, with `%Ez` for an offset such as +09:00.
  [[nodiscard]] std::string format(const std::string& pattern, std::chrono::sys_seconds time) const;

 private:
  std::shared_ptr<cctz::time_zone> zone_;
};

}  // namespace stepgraph
