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
};

/// What all the readers of one run share.
struct Reading {
  const State& input;
  const Intake& intake;
  std::optional<TimeZone> zone;
  Say say;

  /// In the shop's zone, or else in UTC.
  [[nodiscard]] Date day_at(Time time) const {
    using std::chrono::days, std::chrono::floor;
    return zone ? Date(floor<days>(zone->local(floor<std::chrono::seconds>(time))).time_since_epoch())
                : floor<days>(time);
  }
  [[nodiscard]] Date today() const { return day_at(intake.now); }
};

/// What a reader has to tell besides its figures.
struct Remarks {
  std::vector<FileRead> files;
  std::vector<std::string> warnings;
};

}  // namespace stepgraph::shop
