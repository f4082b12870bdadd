#pragma once

#include <stepgraph/detail/text.hpp>
#include <stepgraph/shop_state.hpp>

namespace stepgraph::shop {

/// CSV in which no cell can become a formula. Unless it is all ASCII, a byte order mark tells spreadsheets it is UTF-8.
[[nodiscard]] std::string to_csv(const TextRows& rows);

/// WHAT-SHOP-DATE-KEY in the state's folder, without the parts that are empty.
[[nodiscard]] std::filesystem::path output_path(const State& state, std::string_view what, std::string_view key,
                                                std::string_view extension);

/// Creates the file's folder if need be. The file is whole and on disk on return, and never seen in part.
void write_file(const std::filesystem::path& file, std::string_view content);

}  // namespace stepgraph::shop
