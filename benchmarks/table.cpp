#include <sqlite3.h>

#include <barrier>

#include "support/databases.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using Path = std::filesystem::path;

const std::string& message(int number) {
  static const std::vector<std::string> messages = [] {
    std::vector<std::string> all(500);
    for (int n = 0; std::string & text : all) {
      for (int i = 0; i < 1024; ++i) text += static_cast<char>('a' + (i * i + n * 7 + i * n) % 26);
      ++n;
    }
    return all;
  }();
  return messages.at(static_cast<std::size_t>(number));
}

constexpr auto talk = [](const State& state) {
  return sg::update(&State::n, state.n + 1).set(&State::messages, {message(state.n)});
};

template <class Holds>
Run invoking(const sg::CompiledGraph<State>& graph, Holds holds) {
  return [graph, holds] { check(holds(graph.invoke(sg::update(&State::n, 0)).values)); };
}

Run chain3(const Path& /*database*/) {
  sg::StateGraph<State> graph("chain");
  graph.add_node("a", bump).add_node("b", bump).add_node("c", bump);
  graph.add_edge(sg::START, "a").add_edge("a", "b").add_edge("b", "c");
  return invoking(graph.compile(), [](const State& state) { return state.n == 3; });
}

Run fanout5(const Path& /*database*/) {
  sg::StateGraph<State> graph("fanout");
  graph.add_node("count", [](const State& state) { return sg::update(&State::n, state.items.size()); });
  for (int i = 0; i < 5; ++i) {
    const std::string name = sg::concat('w', i);
    graph.add_node(name, [i](const State&) { return sg::update(&State::items, {i}); });
    graph.add_edge(sg::START, name).add_edge(name, "count");
  }
  return invoking(graph.compile(), [](const State& state) { return state.n == 5; });
}

Run send1000(const Path& /*database*/) {
  sg::StateGraph<State> graph("send");
  graph.add_node("work", [](const int& n) { return sg::update(&State::items, {n * 2}); });
  graph.add_conditional_edges(sg::START, [](const State&) {
    std::vector<sg::Send> sends;
    for (int n = 0; n < 1000; ++n) sends.emplace_back("work", n);  // NOLINT(performance-inefficient-vector-operation)
    return sends;
  });
  return invoking(graph.compile(), [](const State& state) { return state.items.size() == 1000; });
}

template <class Node>
Run counting(Node node, int steps, const std::shared_ptr<sg::Checkpointer>& checkpointer) {
  return invoking(loop(node, steps).compile({.checkpointer = checkpointer}), [steps](const State& state) {
    return state.n == steps &&
           (std::is_same_v<const Node, decltype(bump)> || std::cmp_equal(state.messages.size(), steps));
  });
}

Run approval(std::shared_ptr<sg::Checkpointer> checkpointer) {
  const auto graph = sg::StateGraph<State>("approval")
                         .add_node("propose", talk)
                         .add_node("execute", bump)
                         .add_edge(sg::START, "propose")
                         .add_edge("propose", "execute")
                         .compile({.checkpointer = std::move(checkpointer), .interrupt_before = {"execute"}});
  return [graph] {
    const std::string thread = graph.invoke(sg::update(&State::n, 0)).thread;
    graph.update_state(thread, sg::update(&State::approved, true));
    check(graph.resume(thread).values.n == 2);
  };
}

/// What SQLite alone takes for 200 commits.
Run bare_commits(const Path& database, std::string_view synchronous) {
  sqlite3* handle = nullptr;
  check(sqlite3_open(database.c_str(), &handle) == SQLITE_OK);
  const std::shared_ptr<sqlite3> db(handle, sqlite3_close_v2);
  const std::string setup =
      sg::concat("PRAGMA journal_mode = WAL; PRAGMA synchronous = ", synchronous, "; CREATE TABLE log (row TEXT)");
  check(sqlite3_exec(handle, setup.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_stmt* statement = nullptr;
  const std::string sql = sg::concat("INSERT INTO log VALUES ('", std::string(60, 'x'), "')");
  check(sqlite3_prepare_v2(handle, sql.c_str(), -1, &statement, nullptr) == SQLITE_OK);
  return [db, insert = std::shared_ptr<sqlite3_stmt>(statement, sqlite3_finalize)] {
    for (int i = 0; i < 200; ++i)
      check(sqlite3_step(insert.get()) == SQLITE_DONE && sqlite3_reset(insert.get()) == SQLITE_OK);
  };
}

class Crew {
 public:
  Crew(int count, Run run) : run_(std::move(run)), together_(count + 1) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([this] {
        for (together_.arrive_and_wait(); !ending_; together_.arrive_and_wait()) {
          run_();
          together_.arrive_and_wait();
        }
      });
    }
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    ending_ = true;
    together_.arrive_and_wait();
  }

  void run_once() {
    together_.arrive_and_wait();
    together_.arrive_and_wait();
  }

 private:
  Run run_;
  std::barrier<> together_;
  bool ending_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::vector<Workload> table_workloads() {
  std::vector<Workload> all{
      {"chain3", chain3},
      {"fanout5", fanout5},
      {"loop1000", [](const Path&) { return counting(bump, 1000, nullptr); }},
      {"send1000", send1000},
      {"history500", [](const Path&) { return counting(talk, 500, nullptr); }},
  };
  for (const std::string mode : {"full", "normal"}) {
    const auto open = [mode](const Path& file) {
      return mode == "full" ? sg::sqlite(file) : sg::sqlite(file, {.durability = sg::Durability::normal});
    };
    all.push_back({"floor_" + mode, [mode](const Path& file) { return bare_commits(file, mode); }});
    all.push_back({"loop200_" + mode, [open](const Path& file) { return counting(bump, 200, open(file)); }, true});
    all.push_back({"history500_" + mode, [open](const Path& file) { return counting(talk, 500, open(file)); }, true});
    all.push_back({"approval_" + mode, [open](const Path& file) { return approval(open(file)); }});
  }
  all.push_back({"approval64_full", [](const Path& file) -> Run {
                   return [crew = std::make_shared<Crew>(64, approval(sg::sqlite(file)))] { crew->run_once(); };
                 }});
  if (testing::postgres_server().empty()) return all;
  const auto open = [] { return testing::TestDatabase().open(); };
  all.push_back({"loop200_postgres", [open](const Path&) { return counting(bump, 200, open()); }});
  all.push_back({"approval_postgres", [open](const Path&) { return approval(open()); }});
  all.push_back({"approval64_postgres", [open](const Path&) -> Run {
                   return [crew = std::make_shared<Crew>(64, approval(open()))] { crew->run_once(); };
                 }});
  return all;
}

}  // namespace bench
