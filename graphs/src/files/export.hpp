#pragma once

#include <stepgraph/intake.hpp>
#include <stepgraph/time_zone.hpp>

#include "../say.hpp"

namespace stepgraph::shop {

/// A seller's file, wherever it came from.
struct Export {
  std::shared_ptr<const std::filesystem::path> path;
  Location origin;  ///< With no secret in it.
  std::string encoding;
};

/// What all the readers of one run share.
struct Reading {
  const State& input;
  const Intake& intake;
  std::optional<TimeZone> zone;
  Say say;
};

/// What a reader has to tell besides its figures.
struct Remarks {
  std::vector<FileRead> files;
  std::vector<std::string> warnings;
};

}  // namespace stepgraph::shop
