#include "vocabulary.hpp"

#include <boost/algorithm/string.hpp>

#include "../files/decoded_file.hpp"
#include "../files/words.hpp"

namespace stepgraph::shop {
namespace {

using namespace std::string_view_literals;

constexpr char any_ending = '*';
constexpr char any_word = '_';
constexpr char clause_end = '|';

std::size_t length_of(char lead) {
  const auto byte = static_cast<unsigned char>(lead);
  return byte < 0xC0 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/// Whether the character that starts here is of a script that puts spaces between its words.
bool is_spaced(std::string_view text, std::size_t at) {
  return at < text.size() && (is_letter(text[at]) || is_digit(text[at]) || length_of(text[at]) == 2);
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (is_spaced(text, at)) at += length_of(text[at]);
  return at;
}

/// The end of a word or, where there are no spaces, of a character.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  return is_spaced(text, at) ? end_of_word(text, at) : at + length_of(text[at]);
}

bool is_inside_a_word(std::string_view text, std::size_t at) {
  if (!is_spaced(text, at)) return false;
  return is_ascii(text[at - 1]) ? is_spaced(text, at - 1) : at >= 2 && length_of(text[at - 2]) == 2;
}

/// Lower case, with one space between words, no apostrophes, and one mark for the end of any clause.
std::string simplified(std::string_view typed, std::string_view kept = "") {
  const std::string folded = is_ascii(typed) ? "" : normalized(typed, Form::folded);
  std::string text;
  text.reserve(typed.size());
  for (std::string_view rest = folded.empty() ? typed : folded; !rest.empty();) {
    const char c = rest.front();
    if (!is_ascii(c) && take(rest, std::array{"’"sv, "‘"sv})) continue;
    if (!is_ascii(c) && take(rest, std::array{"、"sv, "・"sv})) {
      text += clause_end;
      continue;
    }
    rest.remove_prefix(1);
    if (is_letter(c)) {
      text += static_cast<char>(c | ' ');
    } else if (is_digit(c) || !is_ascii(c) || kept.find(c) != std::string_view::npos) {
      text += c;
    } else if (std::string_view(",;:.(").find(c) != std::string_view::npos || (c == '-' && rest.starts_with(' '))) {
      text += clause_end;
    } else if (c != '\'' && !text.empty() && text.back() != ' ') {
      text += ' ';
    }
  }
  return text;
}

/// Every spelling of a term such as "(is|was) (very|) hot".
void expand(const std::string& term, std::vector<std::string>& spellings) {
  constexpr std::size_t max_spellings = 10'000;
  const std::size_t close = term.find(')');
  const std::size_t open = term.rfind('(', close);
  if (spellings.size() > max_spellings) throw std::invalid_argument("a term has over 10,000 spellings");
  if (open == std::string::npos && close == std::string::npos) return spellings.push_back(term);
  if (open == std::string::npos || close == std::string::npos)
    throw std::invalid_argument("the brackets do not pair up");
  std::vector<std::string> choices;
  boost::split(choices, term.substr(open + 1, close - open - 1), [](char c) { return c == '|'; });
  for (const std::string& choice : choices) expand(term.substr(0, open) + choice + term.substr(close + 1), spellings);
}

std::uint64_t edge_key(std::uint32_t node, char edge) {
  return std::uint64_t{node} << 8U | static_cast<unsigned char>(edge);
}

}  // namespace

Vocabulary::Vocabulary(const Export* own) {
  std::vector<std::string> lines;
  boost::split(lines,
               std::string_view(
#include "data/vocabulary.txt.inc"
                   ),
               [](char c) { return c == '\n'; });
  for (const std::string& line : lines) read_line(line);
  if (own == nullptr) return;

  section_.reset();
  DecodedFile file(*own);
  for (std::string_view line; !(line = file.next_line()).empty();) {
    try {
      read_line(line);
    } catch (const std::invalid_argument& error) {
      file.fail(file.line_number(), error.what());
    }
  }
}

void Vocabulary::open_section(std::string_view name) {
  const std::map<std::string, Part> fixed{{"harmless", Part::harmless},
                                          {"negators", Part::negator},
                                          {"fillers", Part::filler},
                                          {"latenegators", Part::none}};
  if (const auto found = fixed.find(keyword(name)); found != fixed.end()) return void(section_ = {found->second});

  const std::size_t slash = name.find('/');
  Category category{
      slash == std::string_view::npos ? "" : boost::to_lower_copy(std::string(trim(name.substr(slash + 1)))), {}};
  if (category.name.empty() ||
      !boost::describe::enum_from_string(keyword(name.substr(0, slash)).c_str(), category.concern))
    throw std::invalid_argument("a section is [safety/NAME], [quality/NAME], [experience/NAME] or [harmless]");
  const auto known = std::ranges::find_if(categories_, [&](const Category& other) {
    return other.name == category.name && other.concern == category.concern;
  });
  section_ = {Part::term, false, static_cast<std::uint16_t>(known - categories_.begin())};
  if (known == categories_.end()) categories_.push_back(std::move(category));
}

void Vocabulary::read_line(std::string_view line) {
  const std::string text =
      boost::replace_all_copy(normalized(trim(line.substr(0, line.find('#'))), Form::compatible), "、", ",");
  if (text.empty()) return;
  if (text.starts_with('[') && text.ends_with(']'))
    return open_section(std::string_view(text).substr(1, text.size() - 2));
  if (!section_) throw std::invalid_argument("terms must follow a section, such as [safety/fire]");

  Meaning meaning = *section_;
  std::vector<std::string> terms;
  boost::split(terms, text, [](char c) { return c == ',' || c == ';' || c == '\t'; });
  for (const std::string& term : terms) {
    std::vector<std::string> spellings;
    expand(term, spellings);
    meaning.is_weak = trim(term).starts_with('?');
    for (const std::string& spelling : spellings) add(trim(simplified(spelling, "*_")), meaning);
  }
}

void Vocabulary::add(std::string_view term, Meaning meaning) {
  if (term.empty()) return;
  if (meaning.part == Part::none) return void(late_negators_.emplace_back(term));
  std::uint32_t node = 0;
  for (const char edge : term) {
    nodes_[node].has_wildcard |= edge == any_ending || edge == any_word;
    node = edges_.emplace(edge_key(node, edge), nodes_.size()).first->second;
    if (node == nodes_.size()) nodes_.emplace_back();
  }
  nodes_[node].meaning = meaning;
}

std::uint32_t Vocabulary::follow(std::uint32_t node, char edge) const {
  const auto found = edges_.find(edge_key(node, edge));
  return found == edges_.end() ? 0 : found->second;
}

void Vocabulary::extend(std::string_view text, std::size_t at, std::uint32_t node, Match& longest) const {
  do {
    const Node& here = nodes_[node];
    // At equal length the term that is found later, which is the one without a wildcard, wins.
    if (here.meaning.part != Part::none && at >= longest.end && !is_inside_a_word(text, at))
      longest = {at, here.meaning};
    if (here.has_wildcard) {
      if (const std::uint32_t next = follow(node, any_ending); next != 0) {
        Match stem = longest;
        extend(text, end_of_word(text, at), next, stem);
        if (stem.end > longest.end) longest = stem;
      }
      const bool has_word = at < text.size() && text[at] != clause_end && text[at] != ' ';
      if (const std::uint32_t next = follow(node, any_word); next != 0 && has_word)
        extend(text, end_of_token(text, at), next, longest);
    }
    node = at < text.size() ? follow(node, text[at]) : 0;
    ++at;
  } while (node != 0);
}

/// Japanese negates after the word, with only its inflection, in hiragana, in between.
bool Vocabulary::is_negated_afterwards(std::string_view rest) const {
  constexpr int max_inflection = 9;
  // After these, a negation is about something else ("so I cannot use it"), or means "might".
  constexpr std::array turns{"ので"sv, "から"sv, "せい"sv, "ため"sv, "けど"sv, "なんて"sv, "かも"sv, "かね"sv};
  for (int skipped = 0; skipped <= max_inflection; ++skipped, rest.remove_prefix(3)) {
    if (take(rest, turns)) break;
    if (std::ranges::any_of(late_negators_, [&](const std::string& word) { return rest.starts_with(word); }))
      return true;
    // The conjunctive て starts a new statement: "got hot, and will not work".
    if (rest.substr(0, 3) < "ぁ" || rest.substr(0, 3) > "ゖ" || (rest.starts_with("て") && !rest.starts_with("てい")))
      break;
  }
  return false;
}

std::vector<Vocabulary::Hit> Vocabulary::search(std::string_view sentence, bool trusts_weak) const {
  const std::string text = simplified(sentence);
  std::vector<Hit> hits;
  bool negated = false;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == ' ') {
      ++at;
      continue;
    }
    Match match;
    extend(text, at, 0, match);
    const Meaning meaning = match.meaning;
    if (meaning.part == Part::term && !negated && (trusts_weak || !meaning.is_weak) &&
        !is_negated_afterwards(std::string_view(text).substr(match.end)))
      hits.push_back({&categories_[meaning.category], static_cast<double>(at) / static_cast<double>(text.size())});
    if (meaning.part != Part::filler && meaning.part != Part::term) negated = meaning.part == Part::negator;
    at = match.end > at ? match.end : end_of_token(text, at);
  }
  return hits;
}

}  // namespace stepgraph::shop
