#pragma once

#include "export.hpp"

namespace stepgraph::shop {

/// Where a file's header is, and what it says.
struct Layout {
  using Positions = std::vector<std::size_t>;

  Format format;
  char separator = ',';
  std::size_t rows_above = 0;
  std::vector<std::string> header;
  std::array<Positions, boost::mp11::mp_size<boost::describe::describe_enumerators<Column>>::value> columns{};

  /// None if the file lacks the column, and several only if they add up.
  [[nodiscard]] const Positions& positions(Column column) const { return columns[static_cast<std::size_t>(column)]; }
};

/// Recognises the file by a header among its first rows, trying the user's formats first.
/// Throws `Errc::invalid_input`, naming what is missing.
[[nodiscard]] Layout find_layout(const Export& file, FileKind kind, const std::vector<Format>& own_formats);

}  // namespace stepgraph::shop
