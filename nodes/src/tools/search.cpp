#include <boost/locale/encoding_utf.hpp>
#include <mutex>
#include <set>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/tools.hpp>

#include "folder.hpp"
#include "sqlite_handle.hpp"

namespace stepgraph {
namespace {

using boost::locale::conv::utf_to_utf;

constexpr std::size_t passage_bytes = 1200;
constexpr std::size_t max_query_terms = 64;

/// Kana, Han and Hangul.
bool is_unspaced(char32_t c) {
  return (c >= 0x3040 && c <= 0x9FFF && c != U'・') || (c >= 0xAC00 && c <= 0xD7AF) || (c >= 0xFF66 && c <= 0xFF9F) ||
         (c >= 0x20000 && c <= 0x3FFFF);
}

/// Words and, in scripts that do not part their words, each character and each pair of neighbours.
std::vector<std::string> terms_of(std::string_view text) {
  std::vector<std::string> terms;
  std::u32string word;
  char32_t previous = 0;
  for (char32_t c : utf_to_utf<char32_t>(std::string(text)) + U' ') {
    if (c >= 0xFF01 && c <= 0xFF5E) c -= 0xFEE0;  // Full-width forms.
    const bool is_letter = c < 0x80 ? std::isalnum(static_cast<int>(c)) != 0 : c >= 0xC0 && c < 0x2000;
    if (is_letter) word += c;
    if (!is_letter && !word.empty()) terms.push_back(utf_to_utf<char>(std::exchange(word, {})));
    if (is_unspaced(c)) terms.push_back(utf_to_utf<char>(std::u32string{c}));
    if (is_unspaced(c) && is_unspaced(previous)) terms.push_back(utf_to_utf<char>(std::u32string{previous, c}));
    previous = c;
  }
  return terms;
}

struct Keywords {
  std::string query;
};
BOOST_DESCRIBE_STRUCT(Keywords, (), (query))

}  // namespace

struct DocumentIndex::Index {
  std::mutex mutex;
  detail::SqliteHandle db{":memory:", SQLITE_OPEN_READWRITE};
};

DocumentIndex::DocumentIndex() : index_(std::make_shared<Index>()) {
  index_->db.step(
      index_->db.prepare("CREATE VIRTUAL TABLE passages USING fts5(terms, source UNINDEXED, text UNINDEXED, tokenize = "
                         "'porter unicode61')"));
}

DocumentIndex::DocumentIndex(const std::filesystem::path& folder) : DocumentIndex() {
  detail::Folder(folder).walk(
      ".", [this](const std::string& file, const std::string& text) { return add(file, text), true; });
}

void DocumentIndex::add(const std::string& source, std::string_view text) const {
  const std::lock_guard lock(index_->mutex);
  const std::string clean = valid_utf8(text);
  for (const std::string_view passage : split_text(clean, passage_bytes))
    index_->db.step(index_->db.prepare("INSERT INTO passages VALUES (?1, ?2, ?3)",
                                       {join(terms_of(concat(source, ' ', passage)), " "), source, passage}));
}

std::vector<Passage> DocumentIndex::search(std::string_view query, std::size_t limit) const {
  std::set<std::string> terms;
  for (const std::string& term : terms_of(query)) {
    if (terms.size() < max_query_terms) terms.insert(quote(term));
  }
  if (terms.empty()) return {};
  const std::lock_guard lock(index_->mutex);
  std::vector<Passage> found;
  const auto rows = index_->db.prepare("SELECT source, text FROM passages WHERE passages MATCH ?1 ORDER BY rank",
                                       {join(terms, " OR ")});
  while (found.size() < limit && index_->db.step(rows))
    found.push_back({detail::SqliteHandle::text(rows, 0), detail::SqliteHandle::text(rows, 1)});
  return found;
}

Tool search_tool(DocumentIndex index) {
  return tool("search_documents", "Finds the passages that best match some keywords",
              [index = std::move(index)](const Keywords& given) { return index.search(given.query); },
              {.safe_to_repeat = true});
}

}  // namespace stepgraph
