#include "table.hpp"

#include <stepgraph/text.hpp>

namespace stepgraph::shop {

Table::Table(const std::filesystem::path& file, FileKind kind, const ReadOptions& options)
    : Table(file, find_layout(file, kind, options), options) {}

Table::Table(std::filesystem::path file, Layout layout, const ReadOptions& options)
    : file_(std::move(file)),
      options_(options),
      layout_(std::move(layout)),
      rows_(file_, options.encoding, layout_.separator),
      decimal_mark_(options.decimal_mark),
      date_order_(options.date_order) {
  for (std::size_t row = 0; row <= layout_.rows_above; ++row) rows_.next();
}

bool Table::is_data_row() const {
  const std::span<const std::string> cells = rows_.cells();
  // Exports that were pasted together repeat their header, and a sheet may end with a sum.
  if (std::ranges::equal(cells, layout_.header)) return false;
  const std::string& first = *std::ranges::find_if_not(cells, &std::string::empty);
  if (first.size() < 16 && !(first.front() >= '0' && first.front() <= '9')) {
    const std::string word = keyword(first);
    const bool says_total = word == "total" || word == "totals" || word == "grandtotal" || word == "合計";
    const auto blank_or_label = [&](Role role) { return text(role).empty() || text(role).data() == first.data(); };
    if (says_total && blank_or_label(Role::sku) && blank_or_label(Role::date)) return false;
  }
  return true;
}

bool Table::is_skipped() const {
  return std::ranges::any_of(layout_.format.skip, [&](const auto& rule) {
    const std::string value = keyword(text(rule.first));
    return std::ranges::any_of(rule.second, [&](const std::string& skipped) { return keyword(skipped) == value; });
  });
}

void Table::check_shape() const {
  const std::span<const std::string> cells = rows_.cells();
  const std::size_t columns = layout_.header.size();
  if (cells.size() > columns && !std::ranges::all_of(cells.subspan(columns), &std::string::empty)) {
    rows_.fail(concat("the row has ", cells.size(), " cells but the header has ", columns,
                      "; put quotes around a cell that holds a ", quote({&layout_.separator, 1})));
  }
  for (const std::string& cell : cells) {
    const bool spans_lines = cell.find('\n') != std::string::npos || cell.find('\r') != std::string::npos;
    if (spans_lines && std::cmp_greater_equal(std::ranges::count(cell, layout_.separator) + 1, columns)) {
      rows_.fail("a quote opens in this row and takes in the rows after it; close or remove it");
    }
  }
}

bool Table::next_row() {
  while (rows_.next()) {
    check_shape();
    if (is_data_row()) return true;
  }
  return false;
}

std::string_view Table::text(Role role) const {
  return reaches(role) ? std::string_view(rows_.cells()[layout_.column(role)]) : "";
}

std::string_view Table::code(Role role) const {
  const std::string_view cell = text(role);
  if (cell.empty()) fail(role, "");
  if (std::ranges::any_of(cell, [](unsigned char c) { return c < ' '; }))
    fail(role, "holds a line break or a control character");
  return cell;
}

template <class T>
Table::Evidence Table::survey(std::initializer_list<Role> roles, Readings<T> (*read)(std::string_view)) const {
  Evidence evidence;
  for (Table again(file_, layout_, options_); again.next_row();) {
    for (const Role role : roles) {
      const auto [first, second] = read(again.text(role));
      evidence.first |= first && !second;
      evidence.second |= second && !first;
    }
  }
  return evidence;
}

std::optional<Decimal> Table::number(Role role) {
  const std::string_view cell = text(role);
  if (cell.empty()) return std::nullopt;
  const auto [with_point, with_comma] = read_number(cell);
  if (!with_point && !with_comma) fail(role, "is not a number");
  if (!with_point || !with_comma || with_point == with_comma) return with_point ? with_point : with_comma;

  if (!decimal_mark_) {
    const Evidence evidence = survey({Role::quantity, Role::price, Role::available, Role::inbound}, read_number);
    if (evidence.first != evidence.second) {
      decimal_mark_ = evidence.first ? DecimalMark::point : DecimalMark::comma;
    } else if (!evidence.first && layout_.separator == ',') {
      decimal_mark_ = DecimalMark::point;
    } else if (role != Role::price && !cell.ends_with("000")) {
      return with_point->units % Decimal::scale == 0 ? with_point : with_comma;  // Units come whole.
    } else {
      fail(role, concat("may mean ", with_point->text(), " or ", with_comma->text(),
                        "; say which with --decimal-mark point or --decimal-mark comma"));
    }
  }
  return decimal_mark_ == DecimalMark::point ? with_point : with_comma;
}

std::optional<std::int64_t> Table::count(Role role) {
  constexpr std::int64_t max_units = 1'000'000'000;
  const std::optional<Decimal> value = number(role);
  if (!value) return std::nullopt;
  if (value->units % Decimal::scale != 0) fail(role, "is not a whole number");
  if (std::abs(value->units / Decimal::scale) > max_units)
    fail(role, concat("is over the limit of ", max_units, " units"));
  return value->units / Decimal::scale;
}

Date Table::date(Role role) {
  const std::string_view cell = text(role);
  if (cell == last_date_text_ && !cell.empty()) return last_date_;
  const auto [day_first, month_first] = read_date(cell);
  if (!day_first && !month_first) fail(role, "is not a date; write it like 2027-01-31");
  if (day_first != month_first && !date_order_) {
    const Evidence evidence = survey({role}, read_date);
    if (evidence.first == evidence.second) {
      fail(role, evidence.first
                     ? "is in a file that has the day first in some dates and the month first in others"
                     : "may have the day or the month first; say which with --date-order dmy or --date-order mdy");
    }
    date_order_ = evidence.first ? DateOrder::dmy : DateOrder::mdy;
  }
  const std::optional<Date> date = date_order_ == DateOrder::mdy ? month_first : day_first;
  if (!date) fail(role, "does not fit --date-order");
  last_date_text_ = cell;
  return last_date_ = *date;
}

void Table::fail(Role role, std::string_view problem) const {
  const std::string column = quote(layout_.header.at(layout_.column(role)));
  rows_.fail(text(role).empty() ? column + " is empty"
                                : concat(column, " is ", quote(one_line(text(role), 60)), ", which ", problem));
}

}  // namespace stepgraph::shop
