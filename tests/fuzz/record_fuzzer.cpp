// Stores arbitrary bytes as a thread's records, and reads and resumes that thread. Anything but a clean result or a
// stepgraph::Error is a finding. Each line of the input is one text: a state, then a body, by turns for two
// checkpoints, then a trace, and then the bodies of task records.

#include <ranges>
#include <stepgraph/stepgraph.hpp>

namespace {

namespace sg = stepgraph;

enum class Kind { plain, gift };
BOOST_DESCRIBE_ENUM(Kind, plain, gift)

struct Line {
  Kind kind = Kind::plain;
  std::optional<float> price;
  std::vector<Line> parts;
};
BOOST_DESCRIBE_STRUCT(Line, (), (kind, price, parts))

struct State {
  sg::Sum<int> total;
  std::chrono::system_clock::time_point when;
  sg::Append<Line> lines;
  sg::Merge<int, std::string> names;
  sg::Json any;
};
BOOST_DESCRIBE_STRUCT(State, (), (total, when, lines, names, any))

sg::CompiledGraph<State> build() {
  const auto add = [](const State&, sg::Context& context) {
    return sg::update(&State::total, context.once("e", [] { return 1; }));
  };
  const auto ask = [](const State&, sg::Context& context) {
    return sg::update(&State::lines, {context.interrupt<Line>("?")});
  };
  const auto inner =
      sg::StateGraph<State>("inner").add_node("x", add).add_node("y", ask).add_edge(sg::START, "x").add_edge("x", "y");
  return sg::StateGraph<State>("fuzz", 2)
      .add_node("a", add)
      .add_subgraph("s", inner)
      .add_node("w", [](const Line&) {})
      .add_node("d", add, {.defer = true})
      .add_edge(sg::START, "a")
      .add_edge(sg::START, "s")
      .add_join({"a", "s"}, "d")
      .add_conditional_edges("a", [](const State&) { return sg::Send("w", Line{}); })
      .add_migration(1, {.nodes = {{"old", "a"}}, .fields = {{"sum", "total"}}})
      .compile({.checkpointer = sg::memory_checkpointer()});
}

sg::Commit as_commit(std::string_view input) {
  std::vector<std::string> texts;
  for (const auto line : input | std::views::split('\n')) texts.emplace_back(line.begin(), line.end());
  texts.resize(std::max<std::size_t>(texts.size(), 5));
  const int version = 1 + static_cast<int>(input.size() % 2);
  sg::Commit commit{.thread = "t", .info = sg::ThreadInfo{"t", "fuzz", version, sg::Status::running}};
  commit.records = {{1, 0, -1, sg::Source::input, version, {}, texts[0], texts[1], {}},
                    {2, 1, 0, sg::Source::loop, version, {}, texts[2], texts[3], texts[4]}};
  for (const std::string& note : texts | std::views::drop(5)) {
    commit.records.push_back({commit.records.back().id + 1, 2, 1, sg::Source::task, version, {}, {}, note, {}});
  }
  return commit;
}

bool succeeds(const std::function<void()>& call) {
  try {
    call();
    return true;
  } catch (const sg::Error&) {
    return false;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto compiled = build();
  const auto storage = sg::memory_checkpointer();
  const auto graph = compiled.with_storage(storage);
  if (!succeeds([&] { storage->commit(as_commit({reinterpret_cast<const char*>(data), size})); })) return 0;

  succeeds([&] { (void)sg::read_thread(*storage, "t"); });
  succeeds([&] { (void)sg::read_history(*storage, "t"); });
  succeeds([&] { (void)sg::read_trace(*storage, "t"); });
  std::string returned;
  if (succeeds([&] { returned = sg::to_json_text(graph.resume("t", {.recursion_limit = 8}).values); })) {
    // Whatever was accepted and run must read back.
    if (sg::to_json(graph.get_state("t").values) != sg::parse_json(returned)) std::abort();
  }
  succeeds([&] { graph.update_state("t", {}); });
  succeeds([&] { graph.replay("t", 1, {.recursion_limit = 8}); });
  return 0;
}
