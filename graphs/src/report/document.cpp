#include "document.hpp"

namespace stepgraph::shop {
namespace {

using D = Document;

std::string bullet_text(const Document& document, const D::Bullet& bullet) {
  return concat(bullet.severity ? concat('[', document.label(*bullet.severity), "] ") : "", bullet.text);
}

std::string grid_text(const Document& document, const D::Grid& grid, bool aligned) {
  const std::size_t shown = std::min(grid.rows.size() - 1, grid.brief_rows);
  TextRows rows(grid.rows.begin(), grid.rows.begin() + static_cast<std::ptrdiff_t>(shown) + 1);
  std::string text;
  if (aligned) {
    text = format_table(std::move(rows), "  ");
  } else {
    for (const auto& row : rows) text += one_line(join(row, " | ")) + '\n';
  }
  const auto hidden = static_cast<std::int64_t>(grid.rows.size() - 1 - shown);
  return hidden == 0 ? text : text + document.say("  ... and {} more\n", "  ほか {} 件\n", grouped(hidden));
}

std::string escape_markdown(std::string_view plain) {
  std::string text;
  const std::string line = one_line(plain);
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool starts_a_block = at == 0 && std::string_view("#+-=").find(line[at]) != std::string_view::npos &&
                                line.size() > 1 && std::isdigit(line[1] & 0xff) == 0;
    const bool starts_a_link = line.compare(at, 3, "://") == 0;
    if (starts_a_block || starts_a_link || std::string_view("\\`*_[]<>|&~$").find(line[at]) != std::string_view::npos)
      text += '\\';
    text += line[at];
  }
  return text;
}

std::string markdown_table(const TextRows& rows) {
  std::string text;
  for (const auto& row : rows) {
    for (const std::string& cell : row) text += concat("| ", escape_markdown(cell), ' ');
    text += "|\n";
    if (&row == &rows.front()) text += concat(join(std::vector<std::string>(row.size(), "|---"), ""), "|\n");
  }
  return text;
}

}  // namespace

std::string Document::label(Severity severity) const {
  return severity == Severity::critical  ? say("critical", "緊急")
         : severity == Severity::warning ? say("warning", "注意")
                                         : say("info", "参考");
}

std::string to_text(const Document& document, bool aligned) {
  std::string text;
  const Overloaded add{
      [&](const D::Heading& heading) { text += concat(text.empty() ? "" : "\n", one_line(heading.text), '\n'); },
      [&](const D::Paragraph& paragraph) { text += concat("  ", one_line(paragraph.text), '\n'); },
      [&](const std::vector<D::Figure>& figures) {
        for (const D::Figure& figure : figures) text += concat("  ", figure.label, ": ", one_line(figure.value), '\n');
      },
      [&](const std::vector<D::Bullet>& bullets) {
        for (const D::Bullet& bullet : bullets) text += concat("  - ", one_line(bullet_text(document, bullet)), '\n');
      },
      [&](const D::Grid& grid) { text += grid_text(document, grid, aligned); },
      [](const D::Chart& /*chart*/) {}};
  for (const D::Part& part : document.parts) std::visit(add, part);
  return text;
}

std::string to_markdown(const Document& document) {
  std::string text = concat("# ", escape_markdown(document.title), '\n');
  const Overloaded add{
      [&](const D::Heading& heading) { text += concat("\n## ", escape_markdown(heading.text), '\n'); },
      [&](const D::Paragraph& paragraph) { text += concat('\n', escape_markdown(paragraph.text), '\n'); },
      [&](const std::vector<D::Figure>& figures) {
        text += '\n';
        for (const D::Figure& figure : figures)
          text += concat("- ", figure.label, ": **", escape_markdown(figure.value), "**\n");
      },
      [&](const std::vector<D::Bullet>& bullets) {
        text += '\n';
        for (const D::Bullet& bullet : bullets)
          text += concat("- ", escape_markdown(bullet_text(document, bullet)), '\n');
      },
      [&](const D::Grid& grid) { text += '\n' + markdown_table(grid.rows); },
      [](const D::Chart& /*chart*/) {}};
  for (const D::Part& part : document.parts) std::visit(add, part);
  return text;
}

}  // namespace stepgraph::shop
