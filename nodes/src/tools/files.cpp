#include <boost/algorithm/string/case_conv.hpp>
#include <sstream>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/tools.hpp>

#include "folder.hpp"

namespace stepgraph {
namespace {

using detail::Folder;

constexpr int lines_in_a_read = 400;
constexpr int max_matches = 100;

struct Place {
  std::optional<std::string> path;
};
BOOST_DESCRIBE_STRUCT(Place, (), (path))

struct Excerpt {
  std::string path;
  std::optional<int> first_line;
};
BOOST_DESCRIBE_STRUCT(Excerpt, (), (path, first_line))

struct Phrase {
  std::string text;
  std::optional<std::string> path;
};
BOOST_DESCRIBE_STRUCT(Phrase, (), (text, path))

struct Content {
  std::string path;
  std::string content;
};
BOOST_DESCRIBE_STRUCT(Content, (), (path, content))

std::string read_lines(const Folder& folder, const Excerpt& wanted) {
  const std::optional<std::string> text = folder.read(wanted.path);
  if (!text) throw std::runtime_error(concat(quote(wanted.path), " is not a UTF-8 text file of at most 16 MiB"));
  const std::int64_t first = wanted.first_line.value_or(1);
  std::istringstream stream(*text);
  std::string shown;
  std::int64_t number = 1;
  for (std::string line; std::getline(stream, line); ++number) {
    if (number == first + lines_in_a_read) return concat(shown, "[It goes on at first_line ", number, ']');
    if (number >= first) shown += line + '\n';
  }
  return shown;
}

std::string search(const Folder& folder, const Phrase& wanted, const std::stop_token& stop) {
  const std::string phrase = boost::to_lower_copy(wanted.text);
  std::string found;
  int matches = 0;
  const bool is_complete =
      folder.walk(wanted.path.value_or("."), [&](const std::string& file, const std::string& text) {
        std::istringstream stream(text);
        int number = 1;
        for (std::string line; std::getline(stream, line); ++number) {
          if (boost::to_lower_copy(line).find(phrase) == std::string::npos) continue;
          if (++matches > max_matches) return false;
          found += concat(file, ':', number, ": ", one_line(line, 200), '\n');
        }
        return !stop.stop_requested();
      });
  return !is_complete ? found + "[There may be more; narrow the search]" : found.empty() ? "No matches." : found;
}

}  // namespace

std::vector<Tool> file_tools(const std::filesystem::path& root, FileAccess access) {
  const Folder folder(root);
  const ToolOptions reads{.safe_to_repeat = true};
  std::vector<Tool> tools{
      tool(
          "list_files", "Lists a folder, by default the top one",
          [folder](const Place& place) { return folder.list(place.path.value_or(".")); }, reads),
      tool(
          "read_file", concat("Reads up to ", lines_in_a_read, " lines of a text file"),
          [folder](const Excerpt& wanted) { return read_lines(folder, wanted); }, reads),
      tool(
          "search_files", "Finds the lines that hold a text, in any letter case",
          [folder](const Phrase& wanted, Context& context) { return search(folder, wanted, context.stop_token()); },
          reads)};
  if (access != FileAccess::read) {
    tools.push_back(tool("write_file", "Creates or replaces a text file",
                         [folder](const Content& given, Context& context) {
                           if (!context.is_rehearsal()) folder.write(given.path, given.content);
                         },
                         {.requires_approval = access == FileAccess::write_with_approval, .in_rehearsal = true}));
  }
  return tools;
}

}  // namespace stepgraph
