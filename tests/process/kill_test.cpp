#include <random>
#include <set>

#include "support/process.hpp"
#include "support/raw_sql.hpp"

namespace testing {
namespace {

namespace fs = std::filesystem;

/// Three laps of Sends, a looping subgraph, effects of both kinds and an approved node. Each task's start goes in the
/// file "starts" under a name that it also writes to the state, and each effect goes in the file "effects".
class Workflow {
 public:
  Workflow(const fs::path& database, fs::path logs)
      : logs_(std::move(logs)), graph_(build().compile({.checkpointer = sg::sqlite(database)})) {}

  /// Takes the thread from wherever it is to its end, as an operator would.
  [[nodiscard]] State finish(const std::string& thread) const {
    auto state = graph_.get_state(thread).status == sg::Status::unused ? graph_.invoke({}, {.thread = thread})
                                                                       : graph_.recover(thread);
    while (state.status != sg::Status::done) {
      const sg::Request request = state.requests.at(0);
      if (request.kind == sg::RequestKind::approval) {
        state = graph_.approve(request.id);
        continue;
      }
      const sg::Json* key = request.question.as_object().if_contains("key");
      const std::string mark =
          key != nullptr ? sg::from_json<std::string>(*key) : sg::concat("ship ", state.values.n, " bare");
      state = graph_.answer(request.id, contains(read_file(logs_ / "effects"), mark));
    }
    return state.values;
  }

  [[nodiscard]] const Storage& storage() const { return graph_.checkpointer(); }

 private:
  [[nodiscard]] Update start(const std::string& name) const {
    append_line(logs_ / "starts", name);
    return logged(name);
  }

  void act(sg::Context& context, const std::string& what, bool safe_to_repeat) const {
    context.once("act",
                 [&](std::string_view key) {
                   std::this_thread::sleep_for(100us);
                   append_line(logs_ / "effects", sg::concat(what, ' ', key));
                   std::this_thread::sleep_for(100us);
                 },
                 {safe_to_repeat});
  }

  [[nodiscard]] Builder build() const {
    const auto charge = [this](const int& id, sg::Context& context) {
      Update update = start(sg::concat("charge-", id));
      act(context, sg::concat("charge ", id), false);
      return update;
    };
    const auto notify = [this](const State& state, sg::Context& context) {
      Update update = start(sg::concat("notify-", state.total.value)).set(&State::total, 1);
      act(context, sg::concat("notify ", state.total.value), true);
      return update;
    };
    const auto ship = [this](const State& state) {
      append_line(logs_ / "effects", sg::concat("ship ", state.n, " bare"));
      std::this_thread::sleep_for(200us);
    };
    return single(
               "plan",
               [this](const State& state) { return start(sg::concat("plan-", state.n)).set(&State::n, state.n + 1); })
        .add_node("charge", charge)
        .add_subgraph("sub",
                      single("notify", notify)
                          .add_conditional_edges(
                              "notify", [](const State& state) { return state.total % 3 == 0 ? sg::END : "notify"; }))
        .add_node("ship", ship, {.requires_approval = true})
        .add_conditional_edges("plan",
                               [](const State& state) {
                                 return sg::Targets{"sub", sg::Send("charge", state.n * 10),
                                                    sg::Send("charge", state.n * 10 + 1),
                                                    sg::Send("charge", state.n * 10 + 2)};
                               })
        .add_join({"sub", "charge"}, "ship")
        .add_conditional_edges("ship", [](const State& state) { return state.n < 3 ? "plan" : sg::END; });
  }

  fs::path logs_;
  Graph graph_;
};

void check_effects(const fs::path& logs) {
  std::map<std::string, std::vector<std::string>> keys;
  for (const std::string& line : lines_of(logs / "effects"))
    keys[line.substr(0, line.rfind(' '))].push_back(line.substr(line.rfind(' ')));
  CHECK(keys.size() == 9 + 9 + 3);
  for (const auto& entry : keys) {
    const std::size_t times = entry.first.starts_with("notify") ? entry.second.size() : 1;
    CHECK_MESSAGE(entry.second == Strings(times, entry.second.front()), entry.first);
  }
}

TEST_CASE("kill -9 at random moments repeats no committed step and no effect, and every thread resumes at once") {
  const TempDir folder;
  const fs::path database = folder / "test.db";
  const auto began = std::chrono::steady_clock::now();
  const State expected = Workflow(database, folder.path()).finish("undisturbed");
  const auto span = std::chrono::duration_cast<sg::Duration>(std::chrono::steady_clock::now() - began).count();

  std::mt19937 random(11);
  unsigned kills = 0;
  std::size_t doubts = 0;
  for (int number = 0; kills < scaled(100, 1000); ++number) {
    const std::string thread = sg::concat('t', number);
    const TempDir logs;
    std::string committed;
    for (int outcome = -SIGKILL; outcome == -SIGKILL;) {
      fs::remove(logs / "starts");
      const Child runner([&] { return Workflow(database, logs.path()).finish(thread) == expected ? 0 : 1; });
      std::this_thread::sleep_for(sg::Duration(random() % span));
      runner.signal(SIGKILL);
      outcome = runner.wait();
      REQUIRE((outcome == 0 || outcome == -SIGKILL));
      kills += outcome == 0 ? 0 : 1;
      for (const std::string& name : lines_of(logs / "starts"))
        REQUIRE_MESSAGE(!contains(committed, sg::quote(name)), name);
      const Storage storage = sg::sqlite(database);
      REQUIRE(!storage->is_claimed(thread));
      committed = dump(storage, thread);
    }
    check_effects(logs.path());
    doubts += std::ranges::count(sg::sqlite(database)->requests({.thread = thread}), sg::RequestKind::in_doubt,
                                 &sg::Request::kind);
  }
  MESSAGE(kills, " kills left ", doubts, " effects in doubt");
  CHECK(doubts > 0);
  CHECK(sql(database, "PRAGMA integrity_check") == "ok");
}

TEST_CASE("pitfall E3: four processes write one database, see no lock error and lose nothing") {
  const TempDir folder;
  const auto until = std::chrono::steady_clock::now() + std::chrono::seconds(scaled(2, 60));
  const Builder builder =
      single("count", [](const State& state) {
        return logged(std::string(700, 'x')).set(&State::n, state.n + 1);
      }).add_conditional_edges("count", [](const State& state) { return state.n < 5 ? "count" : sg::END; });
  std::vector<Child> writers;
  for (int writer = 0; writer < 4; ++writer) {
    writers.emplace_back([&, writer] {
      // They create the file together, and reopen it now and then, since closing folds the log in.
      while (std::chrono::steady_clock::now() < until) {
        const Graph graph = builder.compile({.checkpointer = sg::sqlite(folder / "test.db")});
        for (int run = 0; run < 1 + writer * writer * 10; ++run)
          append_line(folder / "acknowledged", graph.invoke().thread);
      }
      return 0;
    });
  }
  for (const Child& writer : writers) CHECK(writer.wait() == 0);

  const Strings threads = lines_of(folder / "acknowledged");
  MESSAGE(threads.size(), " threads written");
  CHECK(sql(folder / "test.db", "PRAGMA integrity_check") == "ok");
  const Graph graph = builder.compile({.checkpointer = sg::sqlite(folder / "test.db")});
  CHECK(threads.size() >= 4);
  CHECK(graph.checkpointer()->threads({.status = sg::Status::done}).size() == threads.size());
  CHECK(std::ranges::all_of(threads,
                            [&](const std::string& thread) { return graph.get_state(thread).values.log.size() == 5; }));
}

}  // namespace
}  // namespace testing
