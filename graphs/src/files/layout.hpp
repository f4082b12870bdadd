#pragma once

#include <stepgraph/shop_files.hpp>

namespace stepgraph::shop {

struct ReadOptions {
  std::string encoding{};
  std::optional<DateOrder> date_order{};
  std::optional<DecimalMark> decimal_mark{};
  std::vector<Format> formats{};  ///< The user's own, which are tried first.
};

/// Where a file's header is, and what it says.
struct Layout {
  static constexpr std::size_t absent = SIZE_MAX;

  Format format;
  char separator = ',';
  std::size_t rows_above = 0;
  std::vector<std::string> header;
  std::array<std::size_t, boost::mp11::mp_size<boost::describe::describe_enumerators<Role>>::value> columns{};

  [[nodiscard]] std::size_t column(Role role) const { return columns.at(static_cast<std::size_t>(role)); }
};

/// Recognises the file by a header among its first rows. Throws `Errc::invalid_input`, naming what is missing.
[[nodiscard]] Layout find_layout(const std::filesystem::path& file, FileKind kind, const ReadOptions& options);

}  // namespace stepgraph::shop
