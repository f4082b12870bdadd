#pragma once

#include <stepgraph/tool.hpp>

// Ready tools. sandbox.hpp has the one that runs code.

namespace stepgraph {

enum class FileAccess { read, write_with_approval, write };

/// `list_files`, `read_file`, `search_files` and, unless `access` is `read`, `write_file`. They follow no link and no
/// "..", and pass over hidden files, such as `.env`.
[[nodiscard]] std::vector<Tool> file_tools(const std::filesystem::path& root, FileAccess access = FileAccess::read);

struct SqlLimits {
  std::size_t rows = 200;
  Duration timeout = std::chrono::seconds(10);
};

/// One SELECT on a SQLite file, as `{"columns", "rows", "truncated"}`. Throws for any statement that could write,
/// attach or change a setting.
[[nodiscard]] Json query_sql(const std::filesystem::path& database, const std::string& sql, SqlLimits limits = {},
                             const std::stop_token& stop = {});
/// `query_sql`, as a tool.
[[nodiscard]] Tool sql_tool(std::filesystem::path database, SqlLimits limits = {});

/// Arithmetic with + - * / % ^, brackets, pi, and abs, sqrt, ln, log10, exp, floor, ceil, round, min and max.
/// Throws `std::invalid_argument`.
[[nodiscard]] double calculate(std::string_view expression);
[[nodiscard]] Tool calculator_tool();

/// `current_time`, in a zone that the model names.
[[nodiscard]] Tool time_tool(Clock clock = system_time);

struct Passage {
  std::string source{};
  std::string text{};
};
BOOST_DESCRIBE_STRUCT(Passage, (), (source, text))

/// Full-text search in memory, ranked by BM25, in any script. Copies share the index, and are safe to use from many
/// threads.
class DocumentIndex {
 public:
  DocumentIndex();
  /// Of the text files under a folder, as `file_tools` sees it.
  explicit DocumentIndex(const std::filesystem::path& folder);

  /// A long text becomes several passages.
  void add(const std::string& source, std::string_view text) const;
  /// The query is plain words, with no operators.
  [[nodiscard]] std::vector<Passage> search(std::string_view query, std::size_t limit = 5) const;

 private:
  struct Index;
  std::shared_ptr<Index> index_;
};

/// `search_documents`.
[[nodiscard]] Tool search_tool(DocumentIndex index);

}  // namespace stepgraph
