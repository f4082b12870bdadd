#include "document.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

constexpr std::string_view style =
#include "data/report.css.inc"
    ;

std::string escape(std::string_view plain) {
  std::string text;
  for (const char c : one_line(plain)) {
    text += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : std::string(1, c);
  }
  return text;
}

std::string element(std::string_view tag, std::string_view html, std::string_view style_class = {}) {
  return concat('<', tag, style_class.empty() ? "" : concat(" class=", quote(style_class)), '>', html, "</", tag, '>');
}

bool is_numeric(const TextRows& rows, std::size_t column) {
  return std::all_of(rows.begin() + 1, rows.end(), [&](const auto& row) {
    const std::string& cell = row[column];
    const std::size_t rest = std::min(cell.find_first_not_of("0123456789.,+-%"), cell.size());
    return rest == cell.size() || (rest > 0 && cell[rest] == ' ' && cell.size() == rest + 4);  // With its currency.
  });
}

std::string table(const D::Grid& grid, std::size_t first, std::size_t last) {
  std::vector<std::string_view> classes;
  std::string heading;
  for (const std::string& name : grid.rows.front()) {
    classes.emplace_back(is_numeric(grid.rows, classes.size()) ? "number" : "");
    heading += element("th", escape(name), classes.back());
  }
  std::string rows = element("tr", heading);
  for (std::size_t row = first; row < last; ++row) {
    std::string cells;
    for (std::size_t column = 0; column < classes.size(); ++column)
      cells += element("td", escape(grid.rows[row][column]), classes[column]);
    rows += element("tr", cells, grid.severities.empty() ? "" : name_of(grid.severities[row - 1])) + '\n';
  }
  return element("div", element("table", rows), "scroll");
}

std::string grid_html(const Document& document, const D::Grid& grid, bool brief) {
  const std::size_t fold = std::min({grid.rows.size() - 1, grid.brief_rows, std::size_t{brief ? 200U : 25U}}) + 1;
  if (fold == grid.rows.size()) return table(grid, 1, fold);
  const std::string more =
      document.say("{} more", "ほか {} 件", grouped(static_cast<std::int64_t>(grid.rows.size() - fold)));
  return table(grid, 1, fold) +
         (brief ? element("p", more)
                : element("details", element("summary", more) + table(grid, fold, grid.rows.size())));
}

std::string chart_html(const D::Chart& chart) {
  constexpr double width = 840;
  constexpr double top = 22;
  constexpr double height = 130;
  const auto tallest = std::ranges::max_element(chart.bars, {}, &D::Bar::value);
  const double step = width / static_cast<double>(std::max<std::size_t>(chart.bars.size(), 7));
  std::string shapes =
      fmt::format(R"(<line x2="{0}" y1="{1}" y2="{1}"/><line x2="{0}" y1="{2}" y2="{2}"/><text y="{3}">{4}</text>)",
                  width, top, top + height, top - 6, escape(tallest->text));
  for (double left = 0; const D::Bar& bar : chart.bars) {
    const double length = tallest->value > 0 ? height * std::max(bar.value, 0.0) / tallest->value : 0;
    shapes += fmt::format(
        R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="2"><title>{}: {}</title></rect>)",
        bar.is_marked ? "marked" : "", left + 0.12 * step, top + height - length, 0.76 * step, length,
        escape(bar.label), escape(bar.text));
    if (bar.is_marked || chart.bars.size() <= 7) {
      shapes += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)",
                            std::clamp(left + step / 2, 20.0, width - 20), top + height + 18, escape(bar.label));
    }
    left += step;
  }
  return element("figure", concat(element("figcaption", escape(chart.title)),
                                  fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)", width,
                                              top + height + 24, escape(chart.title), shapes)));
}

}  // namespace

std::string to_html(const Document& document, bool brief) {
  const Overloaded render{
      [](const D::Heading& heading) { return element("h2", escape(heading.text)); },
      [](const D::Paragraph& paragraph) { return element("p", escape(paragraph.text)); },
      [](const std::vector<D::Figure>& figures) {
        std::string cards;
        for (const D::Figure& figure : figures)
          cards += element("div", element("dt", escape(figure.label)) + element("dd", escape(figure.value)));
        return element("dl", cards);
      },
      [&](const std::vector<D::Bullet>& bullets) {
        std::string items;
        for (const auto& [text, severity] : bullets)
          items += element(
              "li", (severity ? element("b", document.label(*severity), name_of(*severity)) + ' ' : "") + escape(text));
        return element("ul", items);
      },
      [&](const D::Grid& grid) { return grid_html(document, grid, brief); },
      [](const D::Chart& chart) { return chart_html(chart); }};
  std::string body = element("h1", escape(document.title));
  for (const D::Part& part : document.parts) body += '\n' + std::visit(render, part);
  return concat("<!doctype html>\n<html lang=", quote(name_of(document.say.language)), R"(><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)",
                element("title", escape(document.title)), element("style", style), element("main", body), "</html>\n");
}

}  // namespace stepgraph::shop
