#include "scenario.hpp"

namespace conformance {
namespace {

using Strings = std::vector<std::string>;
using List = std::vector<sg::Json>;

int as_number(const State& state, std::string_view field) {
  if (field == "log") return static_cast<int>(state.log.size());
  if (field == "total") return state.total;
  return field == "n" ? state.n : static_cast<int>(state.flag);
}

bool holds(const sg::Json* condition, const State& state) {
  if (condition == nullptr) return true;
  const int value = as_number(state, condition->at(0).as_string());
  const auto bound = condition->at(2).as_int64();
  return condition->at(1) == "<" ? value < bound : condition->at(1) == "==" ? value == bound : value >= bound;
}

sg::Targets follow(const sg::JsonObject& route, const State& state) {
  sg::Targets targets;
  for (const sg::Json& target : member<List>(route, holds(route.if_contains("if"), state) ? "then" : "else")) {
    if (target.is_string()) {
      targets.emplace_back(sg::from_json<std::string>(target));
    } else {
      targets.push_back(
          sg::Send(sg::from_json<std::string>(target.at("send")), member<State>(target.as_object(), "state")));
    }
  }
  return targets;
}

sg::Update<State> writes_of(const sg::JsonObject& node, const State& state, const Strings& answers) {
  const auto object = [&](std::string_view key) {
    return node.contains(key) ? node.at(key).as_object() : sg::JsonObject{};
  };
  const sg::JsonObject plain = object("update");
  const sg::JsonObject overwritten = object("overwrite");
  auto log = member<Strings>(plain, "log");
  log.insert(log.end(), answers.begin(), answers.end());
  if (const sg::Json* field = node.if_contains("show")) {
    log.push_back(sg::concat(member<std::string>(node, "name"), '=', as_number(state, field->as_string())));
  }

  sg::Update<State> update;
  if (overwritten.contains("log")) {
    update.overwrite(&State::log, member<Strings>(overwritten, "log"));
  } else if (!log.empty()) {
    update.set(&State::log, log);
  }
  if (overwritten.contains("total")) {
    update.overwrite(&State::total, member<int>(overwritten, "total"));
  } else if (plain.contains("total")) {
    update.set(&State::total, member<int>(plain, "total"));
  }
  if (plain.contains("n")) update.set(&State::n, member<int>(plain, "n"));
  if (node.contains("inc")) update.set(&State::n, state.n + member<int>(node, "inc"));
  if (plain.contains("flag")) update.set(&State::flag, member<bool>(plain, "flag"));
  return update;
}

sg::Command<State> run_node(const sg::JsonObject& node, Counters& counters, const State& state, sg::Context& context) {
  const auto name = member<std::string>(node, "name");
  std::unique_lock lock(counters.mutex);
  ++counters.runs[name];
  lock.unlock();

  Strings answers;
  for (const std::string& prompt : member<Strings>(node, "ask")) {
    answers.push_back(context.interrupt<std::string>(sg::concat(prompt, ':', state.n)));
  }
  lock.lock();
  if (counters.failures[name] < member<int>(node, "fail") && holds(node.if_contains("fail_if"), state)) {
    ++counters.failures[name];
    throw std::runtime_error("scripted failure");
  }
  sg::Command<State> command{writes_of(node, state, answers)};
  if (const sg::Json* route = node.if_contains("goto")) {
    command.go_to = follow(route->as_object(), state);
    command.to_parent = member<bool>(route->as_object(), "parent") || member<bool>(node, "parent");
  }
  return command;
}

}  // namespace

sg::StateGraph<State> build_graph(const sg::JsonObject& graph, Counters& counters) {
  sg::StateGraph<State> builder("scenario");
  for (const sg::Json& entry : graph.at("nodes").as_array()) {
    const sg::JsonObject& node = entry.as_object();
    const auto name = member<std::string>(node, "name");
    const auto listed = [&](std::string_view list) {
      return std::ranges::count(member<Strings>(graph, list), name) > 0;
    };
    const sg::NodeOptions<State> options{
        .interrupt_before = listed("interrupt_before"),
        .interrupt_after = listed("interrupt_after"),
        .defer = member<bool>(node, "defer"),
        .retry = {.max_attempts = std::max(1, member<int>(node, "retry")), .initial_delay = {}}};
    if (const sg::Json* inner = node.if_contains("graph")) {
      builder.add_subgraph(name, build_graph(inner->as_object(), counters), options);
    } else {
      builder.add_node(
          name,
          [&node, &counters](const State& state, sg::Context& context) {
            return run_node(node, counters, state, context);
          },
          options);
    }
  }
  for (const Strings& edge : member<std::vector<Strings>>(graph, "edges")) builder.add_edge(edge.at(0), edge.at(1));
  for (const sg::Json& join : member<List>(graph, "joins")) {
    builder.add_join(sg::from_json<Strings>(join.at(0)), sg::from_json<std::string>(join.at(1)));
  }
  for (const sg::Json& branch : member<List>(graph, "branches")) {
    builder.add_conditional_edges(sg::from_json<std::string>(branch.at("from")),
                                  [branch](const State& state) { return follow(branch.as_object(), state); });
  }
  return builder;
}

}  // namespace conformance
