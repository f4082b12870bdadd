// Runs scenarios recorded from LangGraph. Each must pass in memory, in a database, and with the graph rebuilt and the
// database reopened before every operation. That is SQLite or, under scripts/with-postgres, PostgreSQL.

#include <iostream>

#include "scenario.hpp"
#include "support/databases.hpp"

namespace conformance {
namespace {

using Graph = sg::CompiledGraph<State>;
constexpr const char* thread = "t";

sg::Json sorted(std::vector<std::string> names) {
  std::ranges::sort(names);
  return sg::to_json(names);
}

std::vector<sg::Checkpoint<State>> history(const Graph& graph) {
  return graph.get_state_history(thread, {.limit = SIZE_MAX});
}

sg::Answers answers_for(const Graph& graph, const sg::JsonObject& op) {
  if (op.contains("value")) return {{graph.only_question(thread), op.at("value")}};
  sg::Answers answers;
  for (const sg::Request& request : graph.get_state(thread).requests) {
    if (request.kind != sg::RequestKind::question) continue;
    if (const sg::Json* answer = op.at("answers").as_object().if_contains(request.question.as_string()))
      answers[request.id] = *answer;
  }
  return answers;
}

/// What the operation returned, or nothing if it only observes.
std::optional<sg::Result<State>> perform(const Graph& graph, const sg::JsonObject& op) {
  const sg::RunOptions options{.thread = thread,
                               .recursion_limit = op.contains("limit") ? member<int>(op, "limit") : 25};
  const sg::CheckpointId at = op.contains("at") ? history(graph).at(member<std::size_t>(op, "at")).id : 0;
  const sg::Json& kind = op.at("op");
  if (kind == "invoke") return graph.invoke(graph.parse_update(op.at("input")), options);
  if (kind == "continue") return at == 0 ? graph.resume(thread, options) : graph.replay(thread, at, options);
  if (kind == "resume") return graph.resume_with(thread, answers_for(graph, op), options);
  if (kind == "update_state") {
    return graph.update_state(thread, graph.parse_update(op.at("values")),
                              {.as_node = member<std::string>(op, "as_node"), .checkpoint = at, .create = true});
  }
  if (kind != "get_state" && kind != "history") throw std::invalid_argument("unknown op " + sg::dump_json(kind));
  return std::nullopt;
}

sg::JsonObject observe(const sg::Result<State>& state) {
  std::vector<std::string> questions;
  for (const sg::Request& request : state.requests) {
    if (request.kind == sg::RequestKind::question) questions.push_back(sg::from_json<std::string>(request.question));
  }
  return {{"values", sg::to_json(state.values)}, {"next", sorted(state.next)}, {"interrupts", sorted(questions)}};
}

sg::JsonObject run_op(const Graph& graph, const sg::JsonObject& op, Counters& counters) {
  counters.runs.clear();
  std::string_view outcome = "ok";
  std::optional<sg::Result<State>> returned;
  try {
    returned = perform(graph, op);
    if (returned && op.at("op") != "update_state")
      outcome = returned->status == sg::Status::done ? "done" : "interrupted";
  } catch (const sg::Error& error) {
    outcome = error.code() == sg::Errc::conflicting_writes ? "conflict"
              : error.code() == sg::Errc::not_found        ? "no_checkpoint"
                                                           : sg::name_of(error.code());
  }
  sg::JsonObject seen = observe(graph.get_state(thread));
  if (returned && observe(*returned) != seen) {
    throw std::runtime_error(
        sg::concat("the call returned ", sg::dump_json(observe(*returned)), " but stored ", sg::dump_json(seen)));
  }
  seen["outcome"] = outcome;
  seen["runs"] = sg::to_json(counters.runs);
  if (op.at("op") == "history") {
    sg::JsonArray& entries = seen["history"].emplace_array();
    for (const auto& entry : history(graph)) {
      entries.push_back(
          sg::JsonArray{entry.step, sg::name_of(entry.source), sg::to_json(entry.values()), sorted(entry.next)});
    }
  }
  return seen;
}

enum class Storage { memory, database, reopened };
BOOST_DESCRIBE_ENUM(Storage, memory, database, reopened)

void run_scenario(const sg::Json& scenario, Storage storage) {
  const testing::TestDatabase database;
  Counters counters;
  std::optional<Graph> graph;
  for (std::size_t index = 0; const sg::Json& op : scenario.at("ops").as_array()) {
    if (storage == Storage::reopened) graph.reset();
    if (!graph) {
      graph = build_graph(scenario.at("graph").as_object(), counters)
                  .compile({.checkpointer = storage == Storage::memory ? sg::memory_checkpointer() : database.open()});
    }
    const sg::JsonObject seen = run_op(*graph, op.as_object(), counters);
    for (const auto& expected : op.at("expect").as_object()) {
      if (seen.at(expected.key()) == expected.value()) continue;
      throw std::runtime_error(sg::concat("op ", index, ": ", std::string_view(expected.key()), " is ",
                                          sg::dump_json(seen.at(expected.key())), ", expected ",
                                          sg::dump_json(expected.value())));
    }
    ++index;
  }
}

bool passes(const sg::Json& scenario) {
  for (const Storage storage : {Storage::memory, Storage::database, Storage::reopened}) {
    try {
      run_scenario(scenario, storage);
    } catch (const std::exception& error) {
      std::cout << "FAIL " << scenario.at("name").as_string().c_str() << " (" << sg::name_of(storage)
                << "): " << error.what() << '\n';
      return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: stepgraph-conformance FILE...");
  int passed = 0;
  int failed = 0;
  for (const char* path : std::span(argv + 1, argv + argc)) {
    std::ifstream file(path);
    if (!file) throw std::invalid_argument(stepgraph::concat("cannot read ", path));
    for (std::string line; std::getline(file >> std::ws, line);)
      ++(conformance::passes(stepgraph::parse_json(line)) ? passed : failed);
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
