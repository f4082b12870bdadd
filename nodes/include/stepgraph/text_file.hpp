#pragma once

#include <filesystem>
#include <string>

namespace stepgraph {

/// Without any byte order mark. Throws `Errc::invalid_input`.
[[nodiscard]] std::string read_text_file(const std::filesystem::path& file);

}  // namespace stepgraph
