#include "layout.hpp"

#include <stepgraph/detail/text.hpp>

#include "numbers.hpp"
#include "rows.hpp"
#include "words.hpp"

namespace stepgraph::shop {
namespace {

constexpr std::size_t max_rows_above_header = 50;
constexpr std::string_view quantity_sheet = "plain_quantities";

const std::vector<Format>& built_in_formats() {
  static const auto formats = from_json<std::vector<Format>>(parse_json(
#include "data/formats.json.inc"
      ));
  return formats;
}

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

void check_format(const Format& format) {
  const auto require = [&](Column column, Column other) {
    const auto has = [&](Column wanted) {
      return format.columns.contains(wanted) && !contains(format.optional, wanted);
    };
    if (has(column) || has(other) || (column == Column::available && !format.locations_after.empty())) return;
    throw Error(Errc::invalid_input,
                concat("the format ", quote(format.name), " needs a column for ", quote(name_of(column))));
  };
  if (format.kind == FileKind::reviews) return require(Column::text, Column::rating);
  if (format.rows != SalesRows::totals) require(Column::sku, Column::handle);
  if (format.kind == FileKind::inventory) return require(Column::available, Column::available);
  require(format.rows == SalesRows::totals ? Column::quantity : Column::date, Column::date);
}

/// How well one row serves as the header of one format.
struct Match {
  Layout layout;
  std::size_t found = 0;
  std::vector<std::string> missing;
  std::string doubled;
  bool is_own = false;
  bool is_plain = false;

  [[nodiscard]] bool is_whole() const { return missing.empty() && found > 0; }
  /// Whether what it lacks is worth telling. A heading or two in common do not make a sheet Amazon's.
  [[nodiscard]] bool is_likely() const {
    return found > 0 && (is_own || is_plain || (found > 2 && found > missing.size()));
  }
  [[nodiscard]] auto rank() const {
    return std::tuple(is_whole(), is_whole() && is_own, is_likely(), found > 0, -std::ssize(missing), found);
  }
};

Match match(const Format& format, const std::vector<std::string>& keywords) {
  const auto position = [&](const std::string& heading) {
    return static_cast<std::size_t>(std::ranges::find(keywords, keyword(heading)) - keywords.begin());
  };
  const auto is_there = [&](const std::string& heading) { return position(heading) < keywords.size(); };
  if (std::ranges::any_of(format.unless, is_there)) return {};

  Match result;
  for (const auto& [column, headings] : format.columns) {
    Layout::Positions& positions = result.layout.columns.at(static_cast<std::size_t>(column));
    for (const std::string& heading : headings) {
      if (!is_there(heading) || (!positions.empty() && !contains(format.summed, column))) continue;
      positions.push_back(position(heading));
      if (column != Column::title && std::ranges::count(keywords, keyword(heading)) > 1) result.doubled = heading;
    }
    if (contains(format.optional, column)) continue;
    if (positions.empty()) result.missing.push_back(quote(headings.empty() ? name_of(column) : headings.front()));
    result.found += positions.empty() ? 0 : 1;
  }
  if (!format.locations_after.empty()) {
    Layout::Positions& locations = result.layout.columns.at(static_cast<std::size_t>(Column::available));
    for (std::size_t at = position(format.locations_after) + 1; at < keywords.size(); ++at) {
      if (!keywords[at].empty()) locations.push_back(at);
    }
    if (locations.empty()) return {};
  }
  return result;
}

Match best_match(const Rows& rows, FileKind kind, const std::vector<Format>& own_formats) {
  std::vector<std::string> keywords;
  std::ranges::transform(rows.cells(), std::back_inserter(keywords), keyword);
  Match best;
  for (const std::vector<Format>* formats : {&own_formats, &built_in_formats()}) {
    for (const Format& format : *formats) {
      Match candidate = format.kind == kind ? match(format, keywords) : Match{};
      candidate.is_own = formats == &own_formats;
      candidate.is_plain = format.name.starts_with("plain_");
      if (candidate.found == 0 || candidate.rank() <= best.rank()) continue;
      best = std::move(candidate);
      best.layout.format = format;
    }
  }
  for (const std::string_view cell : rows.cells()) best.layout.header.emplace_back(trim(cell));
  return best;
}

/// The heading, if any, that alone keeps this header from being that of a plain stock sheet.
std::string sign_of_sales(const std::vector<std::string>& header) {
  Format sheet = *std::ranges::find(built_in_formats(), quantity_sheet, &Format::name);
  const std::vector<std::string> signs = std::exchange(sheet.unless, {});
  std::vector<std::string> keywords;
  std::ranges::transform(header, std::back_inserter(keywords), keyword);
  const auto sign = std::ranges::find_first_of(header, signs, {}, keyword, keyword);
  return sign != header.end() && match(sheet, keywords).is_whole() ? *sign : "";
}

/// Whether "In stock" stands beside the column that was taken for the count, and holds numbers too.
bool has_rival_count(const Export& file, const Layout& layout) {
  const auto at =
      static_cast<std::size_t>(std::ranges::find(layout.header, "instock", keyword) - layout.header.begin());
  if (layout.format.name != quantity_sheet || at == layout.header.size() ||
      contains(layout.positions(Column::available), at))
    return false;
  for (Rows rows(file, layout.separator); rows.next();) {
    if (at < rows.cells().size() && read_number(trim(rows.cells()[at])).first) return true;
  }
  return false;
}

/// Why the best match is not whole.
std::string misfit_of(const Match& best, FileKind kind) {
  const std::string plain = concat("; a plain table has the columns ",
                                   kind == FileKind::sales       ? "date, sku, quantity"
                                   : kind == FileKind::inventory ? "sku, available"
                                                                 : "review_id, date, sku, rating, text",
                                   ", and `formats` in the configuration can name others");
  if (!best.is_likely()) return concat("has no header that is known for ", name_of(kind), plain);
  if (const std::string sign = kind == FileKind::inventory ? sign_of_sales(best.layout.header) : ""; !sign.empty()) {
    return concat("looks like sales or another export, because of its column ", quote(sign),
                  R"(; if it is stock, head its count "available")", plain);
  }
  const std::string lack = concat("lacks the ", name_of(kind), " column ", join(best.missing, " and "),
                                  "; its header has: ", one_line(join(best.layout.header), 300));
  return best.is_plain ? lack + plain : concat("looks like ", best.layout.format.name, ", but ", lack);
}

}  // namespace

Layout find_layout(const Export& file, FileKind kind, const std::vector<Format>& own_formats) {
  std::ranges::for_each(own_formats, check_format);
  Match best;
  std::exception_ptr unreadable;
  bool empty = true;
  for (const char separator : {',', ';', '\t', '|'}) {
    if (best.is_whole()) break;
    Rows rows(file, separator);
    try {
      for (std::size_t above = 0; above <= max_rows_above_header && !best.is_whole() && rows.next(); ++above) {
        empty = false;
        Match candidate = best_match(rows, kind, own_formats);
        // Under the wrong separator, a line of a review may be a cell that says only "text".
        const bool is_stray = above > 0 && rows.cells().size() == 1;
        if (candidate.found == 0 || is_stray || candidate.rank() <= best.rank()) continue;
        best = std::move(candidate);
        best.layout.separator = separator;
        best.layout.rows_above = above;
      }
    } catch (const Error&) {
      // With the wrong separator, quotes do not pair up. It matters only if no separator finds a header.
      if (!unreadable) unreadable = std::current_exception();
    }
  }

  const auto refuse = [&](const std::string& problem) {
    throw Error(Errc::invalid_input, concat(file.origin.text(), ' ', problem));
  };
  if (best.found == 0 && unreadable) std::rethrow_exception(unreadable);
  if (empty) refuse("is empty");
  if (!best.is_whole()) refuse(misfit_of(best, kind));
  if (!best.doubled.empty()) refuse(concat("has two columns named ", quote(best.doubled), "; remove or rename one"));
  if (has_rival_count(file, best.layout)) {
    refuse(concat("has numbers under both ", quote(best.layout.header[best.layout.positions(Column::available)[0]]),
                  R"( and "In stock"; head the one that can be sold "available")"));
  }
  return std::move(best.layout);
}

}  // namespace stepgraph::shop
