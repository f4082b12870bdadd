#include "words.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>
#include <stdexcept>

namespace stepgraph::shop {

using namespace std::string_view_literals;

bool take(std::string_view& text, std::span<const std::string_view> options) {
  const auto found = std::ranges::find_if(options, [&](std::string_view option) { return text.starts_with(option); });
  if (found != options.end()) text.remove_prefix(found->size());
  return found != options.end();
}

std::string_view trim_slowly(std::string_view text) {
  while (!text.empty() && !is_visible(text.front()) && take(text, spaces)) continue;
  while (!text.empty() && !is_visible(text.back())) {
    const auto space = std::ranges::find_if(spaces, [&](std::string_view option) { return text.ends_with(option); });
    if (space == spaces.end()) break;
    text.remove_suffix(space->size());
  }
  return text;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string normalized(std::string_view text, Form form) {
  if (is_ascii(text) && form != Form::folded) return std::string(text);
  std::string result;
  icu::StringByteSink<std::string> sink(&result);
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form == Form::composed     ? icu::Normalizer2::getNFCInstance(error)
                                       : form == Form::compatible ? icu::Normalizer2::getNFKCInstance(error)
                                                                  : icu::Normalizer2::getNFKCCasefoldInstance(error);
  if (normalizer != nullptr)
    normalizer->normalizeUTF8(0, {text.data(), static_cast<std::int32_t>(text.size())}, sink, nullptr, error);
  if (error > U_ZERO_ERROR) throw std::runtime_error(u_errorName(error));
  return result;
}

std::string keyword(std::string_view typed) {
  constexpr std::array marks{"–"sv, "—"sv};
  const std::string narrow = normalized(typed, Form::compatible);
  std::string_view text = narrow;
  std::string word;
  while (!text.empty()) {
    if (take(text, spaces) || take(text, marks)) continue;
    const char c = text.front();
    if (is_letter(c) || is_digit(c) || !is_ascii(c)) word += is_letter(c) ? static_cast<char>(c | ' ') : c;
    text.remove_prefix(1);
  }
  return word;
}

std::string loose_sku(std::string_view sku) {
  if (std::ranges::all_of(sku, is_digit)) sku.remove_prefix(std::min(sku.find_first_not_of('0'), sku.size()));
  return normalized(sku, Form::folded);
}

}  // namespace stepgraph::shop
