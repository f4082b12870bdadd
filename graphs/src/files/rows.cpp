#include "rows.hpp"

#include <algorithm>

#include "words.hpp"

namespace stepgraph::shop {

Rows::Rows(const Export& file, char separator) : file_(file), separator_(separator) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser_, 65536);
}

void Rows::split(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  while (!line.empty()) {
    const std::size_t end = line.front() == separator_ ? 0 : line.find(separator_);
    if (end == std::string_view::npos) break;
    cells_.emplace_back(line.data(), end);
    line.remove_prefix(end + 1);
  }
  cells_.push_back(line);
}

void Rows::unwrap_cells() {
  for (std::string_view& cell : cells_) {
    if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) continue;
    const std::size_t start = unquoted_.size();
    for (std::size_t at = 1; at + 1 < cell.size(); at += cell.substr(at, 2) == "\"\"" ? 2 : 1) unquoted_ += cell[at];
    cell = std::string_view(unquoted_).substr(start);
  }
}

void Rows::parse_quoted(std::string_view line) {
  constexpr std::size_t max_row_bytes = std::size_t{16} << 20U;
  const auto on_cell = [](void* text, std::size_t size, void* self) {
    Rows& rows = *static_cast<Rows*>(self);
    rows.ends_.push_back(rows.unquoted_.append(static_cast<const char*>(text), size).size());
  };
  const auto on_row = [](int /*terminator*/, void* self) { static_cast<Rows*>(self)->complete_ = true; };
  ends_.clear();
  complete_ = false;
  // The library takes a byte at a time, so it gets only the cells from the first quote on.
  if (const std::size_t plain = line.rfind(separator_, line.find('"')); plain != std::string_view::npos) {
    head_ = line.substr(0, plain);
    split(head_);
    line.remove_prefix(plain + 1);
  }
  for (std::size_t bytes = line.size();; line = file_.next_line(), bytes += line.size()) {
    if (line.empty() || bytes > max_row_bytes) fail("a quote opens in this row and is never closed");
    csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
    if (!line.ends_with('\n') && !line.ends_with('\r')) csv_parse(&parser_, "\n", 1, on_cell, on_row, this);
    if (complete_) break;
  }
  for (std::size_t start = 0; const std::size_t end : ends_) {
    cells_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
}

bool Rows::next() {
  do {
    const std::string_view line = file_.next_line();
    if (line.empty()) return false;
    line_ = file_.line_number();
    cells_.clear();
    unquoted_.clear();
    if (line.find('"') == std::string_view::npos) {
      split(line);
    } else if (bare_quotes_) {
      unquoted_.reserve(line.size());  // So that cells may point into it as it fills.
      split(line);
      unwrap_cells();
    } else {
      parse_quoted(line);
    }
  } while (std::ranges::all_of(cells_, [](std::string_view cell) { return trim(cell).empty(); }));
  return true;
}

}  // namespace stepgraph::shop
