#include "table.hpp"

#include <boost/algorithm/string/split.hpp>
#include <stepgraph/detail/text.hpp>

namespace stepgraph::shop {

using namespace std::chrono_literals;

Table::Rule::Rule(const ByColumn& values) {
  for (const auto& [column, texts] : values) {
    for (const std::string& text : texts) tests_.push_back({column, keyword(text), text.ends_with('*')});
  }
}

bool Table::Rule::matches(const Table& table) const {
  return std::ranges::any_of(tests_, [&](const Test& test) {
    const std::string_view cell = table.text(test.column);
    if (cell.empty()) return test.word.empty() && !test.is_prefix;
    // Most cells differ in their first letter or digit, which spares working out their keyword.
    const bool starts_plainly = is_letter(cell.front()) || is_digit(cell.front());
    if (starts_plainly && !test.word.empty() && (cell.front() | ' ') != test.word.front()) return false;
    return test.is_prefix ? keyword(cell).starts_with(test.word) : keyword(cell) == test.word;
  });
}

Table::Table(const Export& file, Layout layout, const Reading& reading)
    : file_(file),
      reading_(reading),
      layout_(std::move(layout)),
      rows_(file, layout_.separator),
      only_(format().only),
      skip_(format().skip),
      decimal_mark_(reading.input.decimal_mark),
      date_order_(reading.input.date_order) {
  for (std::size_t row = 0; row <= layout_.rows_above; ++row) rows_.next();
  if (format().bare_quotes && layout_.separator == '\t') rows_.take_quotes_as_text();
}

bool Table::is_data_row() const {
  const std::span<const std::string_view> cells = rows_.cells();
  // Exports that were pasted together repeat their header, and a sheet may end with a sum.
  if (std::ranges::equal(cells, layout_.header, {}, trim)) return false;
  const std::string_view first =
      trim(*std::ranges::find_if(cells, [](std::string_view text) { return !trim(text).empty(); }));
  const auto blank_or_label = [&](Column column) {
    return text(column).empty() || text(column).data() == first.data();
  };
  if (first.size() >= 16 || !blank_or_label(Column::sku) || !blank_or_label(Column::date)) return true;
  const std::string word = keyword(first);
  return word != "total" && word != "totals" && word != "grandtotal" && word != "合計";
}

bool Table::looks_like_a_row(std::string_view line) const {
  std::vector<std::string> parts;
  boost::split(parts, line, [&](char c) { return c == layout_.separator; });
  const Column telling = has(Column::date)        ? Column::date
                         : has(Column::available) ? Column::available
                         : has(Column::rating)    ? Column::rating
                                                  : Column::quantity;
  if (!has(telling) || layout_.positions(telling)[0] >= parts.size()) return false;
  const std::string_view part = trim(parts[layout_.positions(telling)[0]]);
  return telling == Column::date ? read_date(part).first || read_date(part).second
                                 : read_number(part).first.has_value();
}

void Table::check_shape() const {
  const std::span<const std::string_view> cells = rows_.cells();
  const std::size_t columns = layout_.header.size();
  for (std::size_t extra = columns; extra < cells.size(); ++extra) {
    if (cell(extra).empty()) continue;
    rows_.fail(concat("the row has ", cells.size(), " cells but the header has ", columns,
                      "; put quotes around a cell that holds a ", quote({&layout_.separator, 1})));
  }
  if (!rows_.spans_lines()) return;
  for (const std::string_view text : cells) {
    if (std::cmp_less(std::ranges::count(text, layout_.separator) + 1, columns)) continue;
    std::vector<std::string> lines;
    boost::split(lines, text, [](char c) { return c == '\n' || c == '\r'; });
    if (std::any_of(lines.begin() + 1, lines.end(), [&](const std::string& line) { return looks_like_a_row(line); }))
      rows_.fail("a quote opens in this row and takes in the rows after it; close or remove it");
  }
}

bool Table::next_row() {
  constexpr std::int64_t rows_between_reports = 16384;
  while (rows_.next()) {
    check_shape();
    if (!is_data_row()) continue;
    if (++row_count_ % rows_between_reports == 0) {
      if (reading_.intake.stop.stop_requested())
        throw Error(Errc::cancelled, "stopped while reading " + file_.origin.text());
      reading_.intake.emit(
          progress("Reading " + file_.origin.file_name(), rows_.bytes_read(), std::filesystem::file_size(*file_.path)));
    }
    return true;
  }
  return false;
}

std::string_view Table::product() {
  const Column key = text(Column::sku).empty() && has(Column::handle) ? Column::handle : Column::sku;
  const std::string_view name = text(key);
  if (name.empty()) fail(has(Column::sku) ? Column::sku : key, "");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }))
    fail(key, "holds a line break or a control character");
  if (key == Column::sku && is_ascii(name)) return name;
  product_ = name;
  for (const Column option : {Column::option1, Column::option2, Column::option3}) {
    if (key == Column::handle && !text(option).empty()) product_ += concat(" / ", one_line(text(option)));
  }
  return product_ = normalized(product_, Form::composed);
}

void Table::survey(const std::function<void(const Table&)>& look) const {
  for (Table again(file_, layout_, reading_); again.next_row();) look(again);
}

void Table::settle_decimal_mark(std::size_t position, bool whole) {
  Evidence spelled;
  Evidence comes_whole;
  survey([&](const Table& row) {
    for (const Column column :
         {Column::quantity, Column::price, Column::amount, Column::discount, Column::order_discount,
          Column::order_refund, Column::available, Column::inbound, Column::unit_cost}) {
      for (const std::size_t at : layout_.positions(column)) {
        const auto [with_point, with_comma] = read_number(row.cell(at));
        spelled.first |= with_point && !with_comma;
        spelled.second |= with_comma && !with_point;
        const bool is_count = column == Column::quantity || column == Column::available || column == Column::inbound ||
                              (whole && at == position);
        if (!is_count || !with_point || !with_comma) continue;
        comes_whole.first |= !with_comma->is_whole();
        comes_whole.second |= !with_point->is_whole();
      }
    }
  });
  if (spelled.first != spelled.second) {
    decimal_mark_ = spelled.first ? DecimalMark::point : DecimalMark::comma;
  } else if (!spelled.first && layout_.separator == ',') {
    decimal_mark_ = DecimalMark::point;
  } else if (!spelled.first && comes_whole.first != comes_whole.second) {
    decimal_mark_ = comes_whole.first ? DecimalMark::point : DecimalMark::comma;
  }
}

std::optional<Decimal> Table::number_at(std::size_t position, bool whole) {
  const std::string_view typed = cell(position);
  if (typed.empty()) return std::nullopt;
  const auto [with_point, with_comma] = read_number(typed);
  if (!with_point && !with_comma) fail_at(position, "is not a number");
  if (!with_point || !with_comma || with_point == with_comma) return with_point ? with_point : with_comma;
  if (whole && !decimal_mark_ && with_point->is_whole() != with_comma->is_whole())
    return with_point->is_whole() ? with_point : with_comma;

  if (!decimal_mark_) settle_decimal_mark(position, whole);
  if (!decimal_mark_) {
    fail_at(position, concat("may mean ", with_point->text(), " or ", with_comma->text(),
                             "; say which with --decimal-mark point or --decimal-mark comma"));
  }
  return decimal_mark_ == DecimalMark::point ? with_point : with_comma;
}

std::optional<Decimal> Table::number(Column column, bool whole) {
  std::optional<Decimal> sum;
  for (const std::size_t position : layout_.positions(column)) {
    if (const std::optional<Decimal> value = number_at(position, whole)) sum = sum.value_or(Decimal{}) += *value;
  }
  return sum;
}

std::optional<std::int64_t> Table::count_at(std::size_t position) {
  constexpr std::int64_t max_units = 1'000'000'000;
  const std::optional<Decimal> value = number_at(position, false);
  if (!value) return std::nullopt;
  if (!value->is_whole()) fail_at(position, "is not a whole number");
  if (std::abs(value->units / Decimal::scale) > max_units)
    fail_at(position, concat("is over the limit of ", max_units, " units"));
  return value->units / Decimal::scale;
}

std::optional<std::int64_t> Table::count(Column column) {
  return has(column) ? count_at(layout_.positions(column)[0]) : std::nullopt;
}

std::vector<std::int64_t> Table::known_counts(Column column) {
  std::vector<std::int64_t> counts;
  for (const std::size_t position : layout_.positions(column)) {
    const std::string word = keyword(cell(position));
    if (word == "notstocked" || word == "nottracked" || word == "na" || word == "parent" || cell(position) == "-")
      continue;
    if (const std::optional<std::int64_t> units = count_at(position)) counts.push_back(*units);
  }
  return counts;
}

Date Table::written_date() {
  const auto [day_first, month_first] = read_date(text(Column::date), date_order_ == DateOrder::ymd);
  if (!day_first && !month_first) fail(Column::date, "is not a date; write it like 2027-01-31");
  if (day_first != month_first && !date_order_) {
    Evidence evidence;
    survey([&](const Table& row) {
      const auto [first, second] = read_date(row.text(Column::date));
      evidence.first |= first && !second;
      evidence.second |= second && !first;
    });
    if (evidence.first == evidence.second) {
      fail(Column::date,
           evidence.first ? "is in a file that has the day first in some dates and the month first in others"
                          : "may have the day or the month first; say which with --date-order dmy or --date-order mdy");
    }
    date_order_ = evidence.first ? DateOrder::dmy : DateOrder::mdy;
  }
  const std::optional<Date> date = date_order_ == DateOrder::mdy ? month_first : day_first;
  if (!date) fail(Column::date, "does not fit --date-order");
  return *date;
}

Date Table::date() {
  const std::string_view typed = text(Column::date);
  if (typed == last_date_text_ && !typed.empty()) return last_date_;
  last_date_text_ = typed;
  last_date_ = written_date();
  if (reading_.zone || last_date_ >= latest_.first) {
    std::optional<TimeOfDay> time = read_time_of_day(typed);
    if (reading_.zone && time && time->has_unknown_zone)
      fail(Column::date, "is in a time zone that is not known; write it like +09:00");
    if (reading_.zone && time && time->offset) {
      const auto local = reading_.zone->local(last_date_ + time->since_midnight - *time->offset).time_since_epoch();
      last_date_ = Date(std::chrono::floor<std::chrono::days>(local));
      time->since_midnight = local - last_date_.time_since_epoch();
    }
    latest_ = std::max(latest_, {last_date_, time ? std::optional(time->since_midnight) : std::nullopt});
  }
  first_day_ = std::min(first_day_, last_date_);
  return last_date_;
}

FileRead Table::summary() const {
  FileRead read{.name = file_.origin.file_name(), .kind = format().kind, .format = format().name, .rows = row_count_};
  const auto spelled = [](std::chrono::seconds time) {
    return fmt::format("{:02}:{:02}", time / 1h, time % 1h / 1min);
  };
  read.advice = file_.advice;
  if (file_.saved) {
    read.saved_on = reading_.day_at(*file_.saved);
    read.saved_time = spelled(reading_.clock_at(*file_.saved) - *read.saved_on);
  }
  if (first_day_ == Date::max()) return read;
  read.first_day = first_day_;
  read.last_day = latest_.first;
  if (const auto time = latest_.second; time && *time > 0s) read.last_time = spelled(*time);
  return read;
}

void Table::fail_at(std::size_t position, std::string_view problem) const {
  const std::string column = quote(layout_.header.at(position));
  rows_.fail(cell(position).empty() ? column + " is empty"
                                    : concat(column, " is ", quote(one_line(cell(position), 60)), ", which ", problem));
}

}  // namespace stepgraph::shop
