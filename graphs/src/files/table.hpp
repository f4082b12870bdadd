#pragma once

#include "dates.hpp"
#include "layout.hpp"
#include "numbers.hpp"
#include "rows.hpp"

namespace stepgraph::shop {

/// A seller's export, read row by row and by the meaning of its columns.
/// Every fault is `Errc::invalid_input`, and names the file, line and column.
class Table {
 public:
  /// One of a format's rules on cells, made ready for this file.
  class Rule {
   public:
    explicit Rule(const ByColumn& values);
    [[nodiscard]] bool empty() const { return tests_.empty(); }
    [[nodiscard]] bool matches(const Table& table) const;

   private:
    struct Test {
      Column column;
      std::string word;
      bool is_prefix;
    };
    std::vector<Test> tests_;
  };

  Table(const Export& file, Layout layout, const Reading& reading);

  [[nodiscard]] const Format& format() const { return layout_.format; }
  [[nodiscard]] bool has(Column column) const { return !layout_.positions(column).empty(); }

  /// Returns false at the end. Throws `Errc::cancelled` if the run is told to stop.
  bool next_row();
  /// Whether the format says not to count this row.
  [[nodiscard]] bool is_skipped() const { return skip_.matches(*this) || (!only_.empty() && !only_.matches(*this)); }
  /// Whether the row is long enough to have this cell, blank or not.
  [[nodiscard]] bool reaches(Column column) const {
    return has(column) && layout_.positions(column)[0] < rows_.cells().size();
  }
  /// Empty if the column is absent.
  [[nodiscard]] std::string_view text(Column column) const {
    return has(column) ? cell(layout_.positions(column)[0]) : "";
  }
  /// The SKU or, where that is blank, the handle and options. Valid until the next call. Refuses a row with neither.
  [[nodiscard]] std::string_view product();
  /// Empty for a blank cell. `whole` says that such amounts have no fraction, which settles what "1.200" means.
  [[nodiscard]] std::optional<Decimal> number(Column column, bool whole = false);
  [[nodiscard]] std::optional<std::int64_t> count(Column column);
  /// The counts of all the column's cells, without those that say that nobody knows.
  [[nodiscard]] std::vector<std::int64_t> known_counts(Column column);
  /// In the shop's time zone, if it has one and the cell says which zone it is in.
  [[nodiscard]] Date date();

  /// Of the rows and dates read so far.
  [[nodiscard]] FileRead summary() const;
  [[noreturn]] void fail(Column column, std::string_view problem) const {
    fail_at(layout_.positions(column).at(0), problem);
  }

 private:
  /// Which of the two readings of `Readings` the file's own cells vouch for.
  struct Evidence {
    bool first = false;
    bool second = false;
  };

  [[nodiscard]] std::string_view cell(std::size_t position) const {
    return position < rows_.cells().size() ? trim(rows_.cells()[position]) : "";
  }
  [[nodiscard]] bool is_data_row() const;
  void check_shape() const;
  [[nodiscard]] bool looks_like_a_row(std::string_view line) const;
  [[nodiscard]] std::optional<Decimal> number_at(std::size_t position, bool whole);
  [[nodiscard]] std::optional<std::int64_t> count_at(std::size_t position);
  void settle_decimal_mark(std::size_t position, bool whole);
  [[nodiscard]] Date written_date();
  /// Reads the whole file once more, when a cell first turns out to have two meanings.
  void survey(const std::function<void(const Table&)>& look) const;
  [[noreturn]] void fail_at(std::size_t position, std::string_view problem) const;

  const Export& file_;
  const Reading& reading_;
  Layout layout_;
  Rows rows_;
  Rule only_;
  Rule skip_;
  std::optional<DecimalMark> decimal_mark_;
  std::optional<DateOrder> date_order_;
  std::string product_;
  std::int64_t row_count_ = 0;
  std::string last_date_text_;
  Date last_date_;
  Date first_day_ = Date::max();
  std::pair<Date, std::optional<std::chrono::seconds>> latest_{Date::min(), {}};
};

}  // namespace stepgraph::shop
