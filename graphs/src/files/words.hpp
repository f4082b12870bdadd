#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Text as people and spreadsheets write it.

namespace stepgraph::shop {

/// What a cell means under each of two conventions. An empty reading is one that the cell rules out.
template <class T>
struct Readings {
  std::optional<T> first;
  std::optional<T> second;
};

inline constexpr std::array<std::string_view, 9> spaces{" ",      "\t",     "\r",     "\n",    "\u00A0",
                                                        "\u202F", "\u3000", "\u200B", "\uFEFF"};

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
inline bool is_visible(char c) { return c > ' ' && is_ascii(c); }
inline bool is_ascii(std::string_view text) {
  char all = 0;
  for (const char c : text) all = static_cast<char>(all | c);
  return is_ascii(all);
}

/// Takes one of `options` from the front of `text`.
bool take(std::string_view& text, std::span<const std::string_view> options);

[[nodiscard]] std::string_view trim_slowly(std::string_view text);
/// Without the spaces around it, no-break and ideographic ones too.
[[nodiscard]] inline std::string_view trim(std::string_view text) {
  return text.empty() || (is_visible(text.front()) && is_visible(text.back())) ? text : trim_slowly(text);
}

[[nodiscard]] std::string upper_case(std::string_view text);
/// `composed` joins accents to their letters. `compatible` also narrows full-width letters and digits, and `folded`
/// also does away with letter case.
enum class Form { composed, compatible, folded };
[[nodiscard]] std::string normalized(std::string_view text, Form form);
/// A heading or keyword without the differences that do not matter: letter case, spaces and punctuation.
[[nodiscard]] std::string keyword(std::string_view typed);
/// A SKU without what a spreadsheet or a typist may change: its letter case, and a number's leading zeros.
[[nodiscard]] std::string loose_sku(std::string_view sku);

}  // namespace stepgraph::shop
