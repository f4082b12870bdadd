#pragma once

#include "export.hpp"

namespace stepgraph::shop {

/// The files that the locations name or match, each once. They stay in the order given, except that a file comes before
/// any that was saved over a day after it. Throws `Errc::invalid_input` if a pattern matches nothing.
[[nodiscard]] std::vector<Export> open_files(const Config& config, const Reading& reading,
                                             const std::vector<Location>& locations, FileKind kind);

}  // namespace stepgraph::shop
