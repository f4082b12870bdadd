#pragma once

#include <bitset>
#include <stepgraph/detail/time_zone.hpp>

namespace stepgraph::host {

/// When something recurs.
class Schedule {
 public:
  /// From five cron fields, or words such as "09:00 Asia/Tokyo every day" and "8:30 every mon, thu". A zone in the text
  /// wins over `zone`. Throws `Errc::invalid_input`, also for a schedule that never fires.
  explicit Schedule(const std::string& text, const std::string& zone = "UTC");

  /// A time that the clocks skip fires when they do, and one that they repeat fires the first time.
  [[nodiscard]] Time next_after(Time time) const;

 private:
  using Set = std::bitset<60>;

  void read_cron(const std::vector<std::string>& fields);
  void read_words(const std::vector<std::string>& words);
  [[nodiscard]] bool includes(std::chrono::local_days day) const;
  [[nodiscard]] std::optional<Time> find_next(Time time) const;

  TimeZone zone_;
  std::vector<std::chrono::minutes> times_;  ///< Of the day, ascending.
  Set days_ = Set().set();
  Set months_ = Set().set();
  Set weekdays_ = Set().set();     ///< Sunday is 0.
  bool takes_either_day_ = false;  ///< As cron does when both kinds of day are given.
};

}  // namespace stepgraph::host
