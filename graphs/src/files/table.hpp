#pragma once

#include "cells.hpp"
#include "layout.hpp"
#include "rows.hpp"

namespace stepgraph::shop {

/// A seller's export, read row by row and by the meaning of its columns.
/// Every fault is `Errc::invalid_input`, and names the file, line and column.
class Table {
 public:
  Table(const std::filesystem::path& file, FileKind kind, const ReadOptions& options);

  [[nodiscard]] const Format& format() const { return layout_.format; }
  [[nodiscard]] bool has(Role role) const { return layout_.column(role) != Layout::absent; }

  /// Returns false at the end.
  bool next_row();
  /// Whether the format says not to count this row.
  [[nodiscard]] bool is_skipped() const;
  /// Whether the row is long enough to have this cell, blank or not.
  [[nodiscard]] bool reaches(Role role) const { return layout_.column(role) < rows_.cells().size(); }
  /// Empty if the column is absent.
  [[nodiscard]] std::string_view text(Role role) const;
  /// Refuses a blank cell, and one that spans lines.
  [[nodiscard]] std::string_view code(Role role) const;
  /// Empty for a blank cell.
  [[nodiscard]] std::optional<Decimal> number(Role role);
  [[nodiscard]] std::optional<std::int64_t> count(Role role);
  [[nodiscard]] Date date(Role role);

  [[noreturn]] void fail(Role role, std::string_view problem) const;

 private:
  /// Which of the two readings of `Readings` the file's own cells vouch for.
  struct Evidence {
    bool first = false;
    bool second = false;
  };

  Table(std::filesystem::path file, Layout layout, const ReadOptions& options);
  [[nodiscard]] bool is_data_row() const;
  void check_shape() const;
  /// Reads the whole file once more, when a cell first turns out to have two meanings.
  template <class T>
  Evidence survey(std::initializer_list<Role> roles, Readings<T> (*read)(std::string_view)) const;

  std::filesystem::path file_;
  const ReadOptions& options_;
  Layout layout_;
  Rows rows_;
  std::optional<DecimalMark> decimal_mark_;
  std::optional<DateOrder> date_order_;
  std::string last_date_text_;
  Date last_date_;
};

}  // namespace stepgraph::shop
