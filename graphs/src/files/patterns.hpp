#pragma once

#include "export.hpp"

// Local file names with a `*` in them.

namespace stepgraph::shop {

[[nodiscard]] std::optional<Time> time_saved(const std::filesystem::path& file);

[[nodiscard]] bool is_pattern(const Location& location);

/// The oldest first. Copying a folder gives its files one time, so those within a minute go by their names.
/// Throws `Errc::invalid_input` if there is none.
[[nodiscard]] std::vector<Location> tables_matching(const std::filesystem::path& pattern);

/// The name of a workbook that matches and is newer than all the tables that do, or else nothing.
[[nodiscard]] std::string newer_workbook(const std::filesystem::path& pattern);

}  // namespace stepgraph::shop
