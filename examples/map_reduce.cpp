// One task for each item, all at once, with the results streamed as they are committed.

#include <iostream>
#include <stepgraph/stepgraph.hpp>
namespace sg = stepgraph;

struct Count {
  std::vector<std::string> lines;
  sg::Sum<int> words;
};
BOOST_DESCRIBE_STRUCT(Count, (), (lines, words))

int main() {
  auto split = [](const Count& count) {
    std::vector<sg::Send> sends;
    sends.reserve(count.lines.size());
    for (const std::string& line : count.lines) sends.emplace_back("count", line);
    return sends;
  };
  auto count = [](const std::string& line) { return sg::update(&Count::words, std::ranges::count(line, ' ') + 1); };
  auto graph =
      sg::StateGraph<Count>("words").add_node("count", count).add_conditional_edges(sg::START, split).compile();

  auto print = [](const sg::Event& event) { std::cout << event.node << ' ' << sg::dump_json(event.data) << '\n'; };
  auto result = graph.stream(sg::update(&Count::lines, {"one two", "three four five"}), sg::StreamMode::updates, print);
  std::cout << result.values.words << " words\n";
}
