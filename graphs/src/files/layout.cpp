#include "layout.hpp"

#include <stepgraph/text.hpp>

#include "cells.hpp"
#include "rows.hpp"

namespace stepgraph::shop {
namespace {

constexpr std::size_t max_rows_above_header = 50;

const std::vector<Format>& built_in_formats() {
  static const auto formats = from_json<std::vector<Format>>(parse_json(
#include "data/formats.json.inc"
      ));
  return formats;
}

std::vector<Role> needed_roles(FileKind kind) {
  return kind == FileKind::sales ? std::vector{Role::date, Role::sku} : std::vector{Role::sku, Role::available};
}

void check_format(const Format& format) {
  for (const Role role : needed_roles(format.kind)) {
    if (format.columns.contains(role) && std::ranges::count(format.optional, role) == 0) continue;
    throw Error(Errc::invalid_input,
                concat("the format ", quote(format.name), " needs a column for ", quote(name_of(role))));
  }
}

/// How well one row serves as the header of one format.
struct Match {
  Layout layout;
  std::size_t found = 0;
  std::vector<std::string> missing;
  std::string doubled;

  [[nodiscard]] auto rank() const { return std::tuple(missing.empty() && found > 0, found, -std::ssize(missing)); }
};

Match match(const Format& format, const std::vector<std::string>& keywords) {
  Match result;
  result.layout.columns.fill(Layout::absent);
  for (const auto& [role, headings] : format.columns) {
    const auto heading = std::ranges::find_if(
        headings, [&](const std::string& name) { return std::ranges::count(keywords, keyword(name)) > 0; });
    const bool required = std::ranges::count(format.optional, role) == 0;
    if (heading == headings.end()) {
      if (required) result.missing.push_back(quote(headings.empty() ? name_of(role) : headings.front()));
      continue;
    }
    result.layout.columns.at(static_cast<std::size_t>(role)) =
        static_cast<std::size_t>(std::ranges::find(keywords, keyword(*heading)) - keywords.begin());
    if (role != Role::title && std::ranges::count(keywords, keyword(*heading)) > 1) result.doubled = *heading;
    if (required) ++result.found;
  }
  return result;
}

}  // namespace

Layout find_layout(const std::filesystem::path& file, FileKind kind, const ReadOptions& options) {
  std::ranges::for_each(options.formats, check_format);
  std::vector<Format> formats = options.formats;
  formats.insert(formats.end(), built_in_formats().begin(), built_in_formats().end());
  std::erase_if(formats, [&](const Format& format) { return format.kind != kind; });

  Match best;
  std::exception_ptr unreadable;
  bool empty = true;
  for (const char separator : {',', ';', '\t', '|'}) {
    Rows rows(file, options.encoding, separator);
    try {
      for (std::size_t above = 0; above <= max_rows_above_header && !std::get<0>(best.rank()) && rows.next(); ++above) {
        empty = false;
        std::vector<std::string> keywords;
        std::ranges::transform(rows.cells(), std::back_inserter(keywords), keyword);
        for (const Format& format : formats) {
          Match candidate = match(format, keywords);
          if (candidate.found == 0 || candidate.rank() <= best.rank()) continue;
          best = std::move(candidate);
          best.layout = {format, separator, above, {rows.cells().begin(), rows.cells().end()}, best.layout.columns};
          if (best.missing.empty() &&
              &format < formats.data() + std::ranges::count(options.formats, kind, &Format::kind))
            break;
        }
      }
    } catch (const Error&) {
      // With the wrong separator, quotes do not pair up. It matters only if no separator finds a header.
      if (!unreadable) unreadable = std::current_exception();
    }
  }

  const auto refuse = [&](const std::string& problem) {
    throw Error(Errc::invalid_input, concat(file.string(), ' ', problem));
  };
  if (best.found == 0 && unreadable) std::rethrow_exception(unreadable);
  if (empty) refuse("is empty");
  if (best.found == 0) {
    refuse(concat("has no header that is known for ", name_of(kind), "; a plain table has the columns ",
                  kind == FileKind::sales ? "date, sku, quantity" : "sku, available"));
  }
  if (!best.missing.empty()) {
    refuse(concat("lacks the ", name_of(kind), " column ", join(best.missing, " and "),
                  "; its header has: ", one_line(join(best.layout.header), 300)));
  }
  if (!best.doubled.empty()) refuse(concat("has two columns named ", quote(best.doubled), "; remove or rename one"));
  return std::move(best.layout);
}

}  // namespace stepgraph::shop
