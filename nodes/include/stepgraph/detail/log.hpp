#pragma once

#include <stepgraph/config.hpp>

namespace stepgraph::detail {

/// The process has one log, which by default sends warnings to standard error. Prompts and keys never go in it.
void set_log(LogLevel level, const std::filesystem::path& file);
void log(LogLevel level, std::string_view message);

}  // namespace stepgraph::detail
