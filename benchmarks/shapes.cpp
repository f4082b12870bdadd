#include <boost/preprocessor/repetition.hpp>

#include "workload.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using Path = std::filesystem::path;

struct Fields5 {
  int n, a1, a2, a3, a4;
};
BOOST_DESCRIBE_STRUCT(Fields5, (), (n, a1, a2, a3, a4))
struct Fields50 {
  int n, BOOST_PP_ENUM_PARAMS(49, a);
};
BOOST_DESCRIBE_STRUCT(Fields50, (), (n, BOOST_PP_ENUM_PARAMS(49, a)))

/// Only for filling a database before the timing starts.
std::shared_ptr<sg::Checkpointer> quickly(const Path& file) {
  return sg::sqlite(file, {.durability = sg::Durability::normal});
}

Run long_chain(const Path& /*database*/, int nodes) {
  return [nodes] {
    sg::StateGraph<State> graph("chain");
    for (int i = 0; i < nodes; ++i)
      graph.add_node(sg::concat('n', i), bump)
          .add_edge(i == 0 ? sg::START : sg::concat('n', i - 1), sg::concat('n', i));
    check(graph.compile().invoke().values.n == nodes);
  };
}

/// 100 stored steps, each writing every field.
template <class S>
Run write_all_fields(const Path& database) {
  const auto node = [](const S& state) {
    sg::Update<S> update;
    boost::mp11::mp_for_each<boost::describe::describe_members<S, boost::describe::mod_public>>(
        [&](auto member) { update.set(member.pointer, state.n + 1); });
    return update;
  };
  return [graph = loop<S>(node, 100).compile({.checkpointer = sg::sqlite(database)})] {
    check(graph.invoke().values.a4 == 100);
  };
}

Run big_field(const Path& database, int kilobytes) {
  return [graph = loop(bump, 200).compile({.checkpointer = sg::sqlite(database)}), kilobytes] {
    const std::string text(static_cast<std::size_t>(kilobytes) * 1000, 'x');
    check(graph.invoke(sg::update(&State::messages, {text})).values.n == 200);
  };
}

template <class Payload>
auto send_each(const char* node, int count, Payload payload) {
  return [=](const State&) { return std::vector<sg::Send>(static_cast<std::size_t>(count), sg::Send(node, payload)); };
}

/// The state holds 1 KB for each Send.
Run routed_sends(const Path& /*database*/, int sends) {
  const auto graph =
      sg::StateGraph<State>("routed")
          .add_node("work", [](const int& n) { return sg::update(&State::items, {n}).set(&State::messages, {"done"}); })
          .add_node("count", [](const State& state) { return sg::update(&State::n, state.items.size()); })
          .add_conditional_edges(sg::START, send_each("work", sends, 7))
          .add_conditional_edges("work", [](const State& state) { return state.items.size() == 1 ? "count" : sg::END; })
          .compile();
  // The strings are moved in and back out, so that making them is not timed.
  return [graph, sends, large = std::vector(static_cast<std::size_t>(sends), std::string(1024, 'x'))]() mutable {
    State result = graph.invoke(sg::update(&State::messages, std::move(large))).values;
    check(result.n == sends);
    large = std::move(result.messages);
    large.resize(static_cast<std::size_t>(sends));
  };
}

Run subgraph_sends(const Path& database, int sends) {
  const auto graph = sg::StateGraph<State>("outer")
                         .add_subgraph(
                             "count", loop(bump, 20), [](const int& from) { return sg::update(&State::n, from); },
                             [](const State& inner) { return sg::update(&State::items, {inner.n}); })
                         .add_conditional_edges(sg::START, send_each("count", sends, 0))
                         .compile({.checkpointer = sg::sqlite(database)});
  return [graph, sends] { check(std::ranges::count(graph.invoke().values.items, 20) == sends); };
}

Run streaming(const Path& database, int steps, sg::StreamMode mode) {
  const auto node = [](const State& state, sg::Context& context) {
    context.emit(state.n);
    context.emit_token("word");
    return sg::update(&State::n, state.n + 1).set(&State::messages, {std::string(100, 'x')});
  };
  const auto graph =
      loop(node, steps).compile({.checkpointer = mode == sg::StreamMode::checkpoints ? sg::sqlite(database) : nullptr});
  return [=] {
    int events = 0;
    graph.stream({}, mode, [&](const sg::Event&) { ++events; });
    check(events >= steps);
  };
}

/// A thread named "long" that has taken `steps` steps, and that takes one more at each resume.
sg::CompiledGraph<State> long_thread(const Path& database, int steps) {
  loop(bump, steps + 1)
      .compile({.checkpointer = quickly(database)})
      .invoke({}, {.thread = "long", .recursion_limit = steps + 2});
  auto graph = loop(bump, INT32_MAX).compile({.checkpointer = sg::sqlite(database), .interrupt_before = {"step"}});
  graph.update_state("long", {});
  return graph;
}

Run long_get_state(const Path& database, int steps) {
  return [graph = long_thread(database, steps), steps] { check(graph.get_state("long").values.n > steps); };
}

Run long_resume(const Path& database, int steps) {
  return [graph = long_thread(database, steps)] { check(graph.resume("long").status == sg::Status::paused); };
}

Run long_history(const Path& database, int steps) {
  return [graph = long_thread(database, steps), steps] {
    const auto page = graph.get_state_history("long", {.limit = 20, .before = steps / 2});
    check(page.size() == 20 &&
          std::ranges::all_of(page, [](const auto& entry) { return entry.values().n == entry.step; }));
  };
}

/// A hundred of the threads wait for approval.
std::shared_ptr<sg::Checkpointer> many_threads(const Path& database, int threads) {
  const auto graph =
      sg::StateGraph<State>("many")
          .add_node("gate", bump, {.requires_approval = true})
          .add_conditional_edges(sg::START, [](const State& state) { return state.n == 0 ? "gate" : sg::END; })
          .compile({.checkpointer = quickly(database)});
  for (int i = 0; i < threads; ++i) graph.invoke(sg::update(&State::n, i % (threads / 100)));
  return graph.checkpointer();
}

Run many_pending(const Path& database, int threads) {
  return [store = many_threads(database, threads)] { check(store->requests({.open_only = true}).size() == 100); };
}

Run many_listed(const Path& database, int threads) {
  return [store = many_threads(database, threads)] {
    check(store->threads({.limit = 50}).size() == 50 && store->threads({.status = sg::Status::paused}).size() == 100);
  };
}

/// A new `stepgraph pending` process each time.
Run cold_pending(const Path& database, int threads) {
  many_threads(database, threads);
  const Path program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("stepgraph");
  return [command = sg::concat("exec '", program.string(), "' pending --json --db '", database.string(), "'")] {
    FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
    check(output != nullptr);
    std::string text(100'000, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), output));
    check(pclose(output) == 0 && sg::parse_json(text).as_array().size() == 100);
  };
}

Run blocked_runs(const Path& database, int runs) {
  const auto node = [](const State& state) { return std::this_thread::sleep_for(200ms), bump(state); };
  return [graph = loop(node, 1).compile({.checkpointer = sg::sqlite(database)}), runs] {
    std::vector<std::jthread> callers(static_cast<std::size_t>(runs));
    for (std::jthread& caller : callers) caller = std::jthread([&] { check(graph.invoke().values.n == 1); });
  };
}

}  // namespace

std::vector<Workload> shape_workloads() {
  std::vector<Workload> all;
  const auto add = [&](const std::string& name, int size, const std::function<Run(const Path&, int)>& prepare) {
    all.push_back({name + "_tenth", [=](const Path& file) { return prepare(file, size / 10); }});
    all.push_back({name, [=](const Path& file) { return prepare(file, size); }});
  };
  add("chain3000", 3000, long_chain);
  add("fields50", 50, [](const Path& file, int fields) {
    return fields == 50 ? write_all_fields<Fields50>(file) : write_all_fields<Fields5>(file);
  });
  add("field10mb", 10'000, big_field);
  add("routed_send1000", 1000, routed_sends);
  add("subgraph_send100", 100, subgraph_sends);
  using Mode = sg::StreamMode;
  for (const sg::StreamMode mode :
       {Mode::values, Mode::updates, Mode::custom, Mode::tokens, Mode::tasks, Mode::checkpoints}) {
    add(sg::concat("stream1000_", sg::name_of(mode)), 1000,
        [mode](const Path& file, int steps) { return streaming(file, steps, mode); });
  }
  add("get_state100k", 100'000, long_get_state);
  add("resume100k", 100'000, long_resume);
  add("history100k", 100'000, long_history);
  add("pending100k", 100'000, many_pending);
  add("threads100k", 100'000, many_listed);
  add("cold_pending100k", 100'000, cold_pending);
  add("blocked5000", 5000, blocked_runs);
  return all;
}

}  // namespace bench
