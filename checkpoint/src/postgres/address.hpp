#pragma once

#include <stepgraph/postgres.hpp>

namespace stepgraph::detail {

/// A URL as libpq takes it, and the options, with those of the URL applied.
struct PostgresAddress {
  /// Throws `Errc::invalid_input`, and never quotes the URL.
  PostgresAddress(std::string_view given, PostgresOptions defaults);

  std::string url;
  PostgresOptions options;
};

}  // namespace stepgraph::detail
