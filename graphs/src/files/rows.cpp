#include "rows.hpp"

#include <algorithm>
#include <stepgraph/error.hpp>

#include "cells.hpp"

namespace stepgraph::shop {

Rows::Rows(const std::filesystem::path& path, const std::string& encoding, char separator)
    : name_(path.string()), file_(path, encoding) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser_, 65536);
}

void Rows::on_cell(void* text, std::size_t size, void* self) {
  Rows& rows = *static_cast<Rows*>(self);
  if (rows.count_ == rows.cells_.size()) rows.cells_.emplace_back();
  std::string& cell = rows.cells_[rows.count_++];
  cell = trim({static_cast<const char*>(text), size});
  if (std::ranges::any_of(cell, [](unsigned char byte) { return byte >= 0x80; }))
    cell = normalized(cell, Form::composed);
}

void Rows::on_row(int /*terminator*/, void* self) { static_cast<Rows*>(self)->complete_ = true; }

bool Rows::next() {
  constexpr std::size_t max_row_bytes = std::size_t{16} << 20U;
  do {
    count_ = 0;
    complete_ = false;
    line_ = file_.line_number() + 1;
    for (std::size_t bytes = 0; !complete_;) {
      const std::string_view line = file_.next_line();
      if (line.empty() && bytes == 0) return false;
      bytes += line.size();
      if (line.empty() || bytes > max_row_bytes) fail("a quote opens in this row and is never closed");
      csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
      if (!line.ends_with('\n') && !line.ends_with('\r')) csv_parse(&parser_, "\n", 1, on_cell, on_row, this);
    }
  } while (std::ranges::all_of(cells(), &std::string::empty));
  return true;
}

void Rows::fail(std::string_view problem) const {
  throw Error(Errc::invalid_input, concat(name_, ", line ", line_, ": ", problem));
}

}  // namespace stepgraph::shop
