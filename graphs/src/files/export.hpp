#pragma once

#include <stepgraph/detail/time_zone.hpp>
#include <stepgraph/intake.hpp>

#include "../say.hpp"

namespace stepgraph::shop {

/// A seller's file, wherever it came from.
struct Export {
  std::shared_ptr<const std::filesystem::path> path;
  Location origin;  ///< With no secret in it.
  std::string encoding;
  std::optional<Time> saved{};  ///< Empty for a download or a pipe.
  std::string advice{};
};

/// What all the readers of one run share.
struct Reading {
  const State& input;
  const Intake& intake;
  std::optional<TimeZone> zone;
  Say say;

  /// In the shop's zone, or else in UTC.
  [[nodiscard]] std::chrono::sys_seconds clock_at(Time time) const {
    const auto utc = std::chrono::floor<std::chrono::seconds>(time);
    return zone ? std::chrono::sys_seconds(zone->local(utc).time_since_epoch()) : utc;
  }
  [[nodiscard]] Date day_at(Time time) const { return std::chrono::floor<std::chrono::days>(clock_at(time)); }
  [[nodiscard]] Date today() const { return day_at(intake.now); }
};

inline void advise(FileRead& file, std::string_view sentence) {
  file.advice += concat(file.advice.empty() ? "" : " ", sentence);
}

/// The last day of a file that has one, with a note if it was cut short.
[[nodiscard]] inline std::string end_of(const FileRead& file, const Say& say) {
  const std::string day = format_date(file.last_day.value_or(Date{}));
  return file.whole_until && file.whole_until < file.last_day ? say("{}, before that day was over", "{} の途中", day)
                                                              : day;
}

/// What a reader has to tell besides its figures.
struct Remarks {
  std::vector<FileRead> files;
  std::vector<std::string> warnings;
};

}  // namespace stepgraph::shop
