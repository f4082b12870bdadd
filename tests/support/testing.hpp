#pragma once

#include <doctest/doctest.h>

#include <atomic>
#include <stepgraph/stepgraph.hpp>

#include "databases.hpp"

namespace sg = stepgraph;
using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

template <>
struct doctest::StringMaker<Strings> {
  static String convert(const Strings& items) { return sg::concat('[', sg::join(items), ']').c_str(); }
};

/// Checks that an expression throws an `Error` with this code, whose message holds `words`.
#define CHECK_ERROR(expression, expected_code, words)                        \
  do {                                                                       \
    const sg::Error error_ = testing::error_of([&] { (void)(expression); }); \
    INFO(std::string(error_.what()));                                        \
    CHECK(std::string(sg::name_of(error_.code())) == #expected_code);        \
    CHECK(testing::contains(error_.what(), words));                          \
  } while (false)

namespace testing {

struct State {
  int n = 0;
  bool flag = false;
  sg::Sum<int> total;
  sg::Append<std::string> log;
  bool operator==(const State&) const = default;
};
BOOST_DESCRIBE_STRUCT(State, (), (n, flag, total, log))

using Builder = sg::StateGraph<State>;
using Graph = sg::CompiledGraph<State>;
using Update = sg::Update<State>;
using Command = sg::Command<State>;
using Storage = std::shared_ptr<sg::Checkpointer>;
using Counter = std::atomic<int>;

inline const sg::RunOptions on_t{.thread = "t"};

/// `quick` in the ordinary suite, and `full` under scripts/soak.
inline unsigned scaled(unsigned quick, unsigned full) {
  return std::getenv("STEPGRAPH_SOAK") != nullptr ? full : quick;  // NOLINT(concurrency-mt-unsafe)
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline sg::Error error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const sg::Error& error) {
    return error;
  }
  throw std::logic_error("the call threw no stepgraph::Error");
}

inline Update logged(const std::string& entry) { return sg::update(&State::log, {entry}); }
inline Strings log_of(const sg::Result<State>& result) { return result.values.log; }

/// A node that logs `entry`, and counts its runs.
inline auto logs(std::string entry, Counter* runs = nullptr) {
  return [entry = std::move(entry), runs](const State&) {
    if (runs != nullptr) ++*runs;
    return logged(entry);
  };
}

/// A node that throws the first `times` times, and then logs `entry`.
inline auto fails(int times, std::string entry = "recovered") {
  return [times, entry = std::move(entry), thrown = std::make_shared<Counter>()](const State&) {
    if (++*thrown <= times) throw std::runtime_error("scripted failure");
    return logged(entry);
  };
}

/// A node that asks each question in turn, and logs the answers.
inline auto asks(Strings questions) {
  return [questions = std::move(questions)](const State&, sg::Context& context) {
    Strings answers;
    for (const std::string& question : questions) answers.push_back(context.interrupt<std::string>(question));
    return sg::update(&State::log, answers);
  };
}

/// A graph of one node.
template <class Node>
Builder single(const std::string& name, Node node, sg::NodeOptions<State> options = {}) {
  return Builder("test").add_node(name, std::move(node), std::move(options)).add_edge(sg::START, name);
}

/// The id of the one open request.
inline std::string request_of(const sg::ThreadState& state) {
  REQUIRE(state.requests.size() == 1);
  return state.requests.front().id;
}

inline void on_each_store(const std::function<void(const Storage&)>& test) {
  SUBCASE("memory") { test(sg::memory_checkpointer()); }
  SUBCASE("database") {
    const TestDatabase database;
    test(database.open());
  }
}

/// All that is stored of a thread, to show that a refused call changed none of it.
inline std::string dump(const Storage& storage, const std::string& thread = "t") {
  std::string text =
      sg::to_json_text(storage->threads({.thread = thread})) + sg::to_json_text(storage->requests({.thread = thread}));
  for (const sg::Record& record : storage->records(thread, {.limit = SIZE_MAX}, sg::LogView::all_with_state)) {
    text += record.body + record.trace + record.state;
  }
  return text;
}

struct FakeClock {
  std::shared_ptr<std::atomic<sg::Time>> now =
      std::make_shared<std::atomic<sg::Time>>(sg::Date(std::chrono::year(2027) / 1 / 1));
  sg::Time operator()() const { return *now; }
  void advance(sg::Duration by) const { *now = now->load() + by; }
};

/// Waits for what another thread does, so that a test of overlap needs no timing. False after ten seconds.
inline bool eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 10'000; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(1ms);
  }
  return false;
}

}  // namespace testing

/// A test case that runs once on each kind of checkpointer, which it knows as `storage`.
#define STORE_TEST(name) STORE_TEST_AS(name, DOCTEST_ANONYMOUS(store_test_))
#define STORE_TEST_AS(name, function)                    \
  static void function(const testing::Storage& storage); \
  TEST_CASE(name) { testing::on_each_store(function); }  \
  static void function(const testing::Storage& storage)
