#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text for people.

namespace stepgraph {

/// One line of at most `max_characters`, with no control characters that a terminal would obey.
[[nodiscard]] std::string one_line(std::string_view text, std::size_t max_characters = std::string_view::npos);

/// UTF-8 `text` in pieces of at most `max_bytes`, cut after a line where there is one, and never inside a character.
[[nodiscard]] std::vector<std::string_view> split_text(std::string_view text, std::size_t max_bytes);

using TextRows = std::vector<std::vector<std::string>>;

/// Aligned columns, each cell made `one_line`. The first row is the heading, and columns of numbers align right.
[[nodiscard]] std::string format_table(TextRows rows, std::string_view indent = "");

}  // namespace stepgraph
