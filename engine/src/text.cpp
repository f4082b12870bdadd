#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwchar>
#include <span>
#include <stepgraph/detail/text.hpp>

namespace stepgraph {
namespace {

std::wstring widen(std::string_view text) {
  return boost::locale::conv::utf_to_utf<wchar_t>(text.data(), text.data() + text.size());
}

/// In terminal columns, where a Japanese character takes two.
std::size_t width_of(std::string_view text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(unicode);
  std::size_t width = 0;
  for (const wchar_t character : widen(text)) width += static_cast<std::size_t>(std::abs(wcwidth(character)));
  uselocale(before);
  return width;
}

/// The last place up to `max_bytes` where a character starts, or else the end of the first character. Never 0.
std::size_t character_boundary(std::string_view text, std::size_t max_bytes) {
  constexpr std::size_t max_continuations = 3;
  const auto continues = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  std::size_t cut = max_bytes;
  while (cut > 0 && max_bytes - cut < max_continuations && continues(cut)) --cut;
  if (cut > 0) return cut;
  while (cut < max_continuations && continues(cut + 1)) ++cut;
  return cut + 1;
}

}  // namespace

std::string one_line(std::string_view text, std::size_t max_characters) {
  std::wstring characters = widen(text);
  std::ranges::replace_if(characters, [](wchar_t c) { return c < 0x20 || (c >= 0x7f && c < 0xa0); }, L' ');
  if (characters.size() > max_characters)
    characters.replace(std::max<std::size_t>(max_characters, 1) - 1, std::wstring::npos, L"…");
  return boost::locale::conv::utf_to_utf<char>(characters);
}

std::vector<std::string_view> split_text(std::string_view text, std::size_t max_bytes) {
  std::vector<std::string_view> pieces;
  while (text.size() > max_bytes) {
    std::size_t cut = text.rfind('\n', max_bytes - 1) + 1;
    if (cut <= max_bytes / 2) cut = character_boundary(text, max_bytes);
    pieces.push_back(text.substr(0, cut));
    text.remove_prefix(cut);
  }
  if (!text.empty() || pieces.empty()) pieces.push_back(text);
  return pieces;
}

std::string format_table(TextRows rows, std::string_view indent) {
  struct Column {
    std::size_t width = 0;
    bool numeric = true;
  };
  std::vector<Column> columns;
  for (auto& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t index = 0; std::string & cell : row) {
      Column& column = columns[index++];
      cell = one_line(cell);
      column.width = std::max(column.width, width_of(cell));
      column.numeric &= &row == &rows.front() || cell.find_first_not_of("0123456789.,+-%") == std::string::npos;
    }
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (std::size_t index = 0; const std::string& cell : row) {
      const Column& column = columns[index++];
      const std::string padding(column.width - width_of(cell), ' ');
      text += (column.numeric && rows.size() > 1 ? padding + cell : cell + padding) + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace stepgraph
