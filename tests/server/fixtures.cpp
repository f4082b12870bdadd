// The graphs that the server's checks drive. None of them uses a model.

#include <fstream>
#include <stepgraph/detail/typed_text.hpp>
#include <stepgraph/host.hpp>

namespace sg = stepgraph;

namespace {

using Log = sg::Append<std::string>;
using Text = std::optional<std::string>;
using Number = std::optional<std::int64_t>;

/// Joins the nodes in a straight line.
template <class S>
sg::StateGraph<S> in_line(sg::StateGraph<S>& graph, const std::vector<std::string>& nodes) {
  std::string from = sg::START;
  for (const std::string& node : nodes) graph.add_edge(std::exchange(from, node), node);
  return graph.add_edge(from, sg::END);
}

struct Counter {
  Number count;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Counter, (), (count, log))

auto counter() {
  sg::StateGraph<Counter> graph("counter");
  for (const char* name : {"a", "b", "c"}) {
    graph.add_node(name, [name](const Counter& state, sg::Context& context) {
      const auto step = sg::from_json<Number>(sg::member(context.configurable(), "step"));
      return sg::update(&Counter::count, state.count.value_or(0) + step.value_or(1)).set(&Counter::log, {name});
    });
  }
  return in_line(graph, {"a", "b", "c"});
}

struct Approval {
  Text request;
  Text proposal;
  Text result;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Approval, (), (request, proposal, result, log))

auto approval() {
  using S = Approval;
  const auto propose = [](const S& state) {
    return sg::update(&S::proposal, "plan: " + state.request.value_or("")).set(&S::log, {"propose"});
  };
  const auto execute = [](const S& state) {
    return sg::update(&S::result, "done: " + state.proposal.value_or("")).set(&S::log, {"execute"});
  };
  return in_line(sg::StateGraph<S>("approval")
                     .add_node("propose", propose)
                     .add_node("execute", execute, {.interrupt_before = true}),
                 {"propose", "execute"});
}

struct Ask {
  Text question;
  std::optional<sg::Json> answer;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Ask, (), (question, answer, log))

auto ask() {
  const auto prompt = [](const Ask& state, sg::Context& context) {
    return sg::update(&Ask::answer, context.interrupt(sg::JsonObject{{"question", sg::to_json(state.question)}}))
        .set(&Ask::log, {"prompt"});
  };
  const auto finish = [](const Ask&) { return sg::update(&Ask::log, {"finish"}); };
  return in_line(sg::StateGraph<Ask>("ask").add_node("prompt", prompt).add_node("finish", finish),
                 {"prompt", "finish"});
}

struct Slow {
  Text label;
  Number ticks;
  Number tick_ms;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Slow, (), (label, ticks, tick_ms, log))

auto slow() {
  const auto begin = [](const Slow& state) { return sg::update(&Slow::log, {"begin:" + state.label.value_or("")}); };
  const auto work = [](const Slow& state, sg::Context& context) {
    for (std::int64_t tick = 1; tick <= state.ticks.value_or(0); ++tick) {
      context.emit(sg::JsonObject{{"tick", tick}});
      if (!context.sleep_for(std::chrono::milliseconds(state.tick_ms.value_or(0)))) break;
    }
    return sg::update(&Slow::log, {"done:" + state.label.value_or("")});
  };
  return in_line(sg::StateGraph<Slow>("slow").add_node("begin", begin).add_node("work", work), {"begin", "work"});
}

struct Failing {
  std::optional<bool> fixed;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Failing, (), (fixed, log))

auto failing() {
  const auto prepare = [](const Failing&) { return sg::update(&Failing::log, {"prepare"}); };
  const auto explode = [](const Failing& state) {
    return state.fixed == true ? sg::update(&Failing::log, {"explode"}) : throw std::runtime_error("boom");
  };
  return in_line(sg::StateGraph<Failing>("failing").add_node("prepare", prepare).add_node("explode", explode),
                 {"prepare", "explode"});
}

struct Chat {
  sg::Messages messages;
};
BOOST_DESCRIBE_STRUCT(Chat, (), (messages))

auto chat() {
  const auto echo = [](const Chat& state) {
    return sg::update(&Chat::messages,
                      {sg::assistant("echo: " + (state.messages.empty() ? "" : state.messages.back().text))});
  };
  return in_line(sg::StateGraph<Chat>("chat").add_node("echo", echo), {"echo"});
}

struct Memo {
  Text user;
  Text note;
  sg::Json previous;
};
BOOST_DESCRIBE_STRUCT(Memo, (), (user, note, previous))

auto memo() {
  const auto swap = [](const Memo& state, sg::Context& context) {
    const sg::Namespace space{"memo", state.user.value_or("")};
    const std::optional<sg::StoreItem> old = context.store().get(space, "note");
    context.store().put(space, "note", sg::JsonObject{{"text", sg::to_json(state.note)}});
    return sg::update(&Memo::previous, old ? sg::member(old->value, "text") : sg::Json());
  };
  return in_line(sg::StateGraph<Memo>("memo").add_node("swap", swap), {"swap"});
}

struct Payment {
  std::string payee;
  int cents = 0;
  int work_ms = 0;
  std::filesystem::path ledger;
  Log log;
};
BOOST_DESCRIBE_STRUCT(Payment, (), (payee, cents, work_ms, ledger, log))

/// Waits for approval, and then adds a line to a file, which shows whether an effect ever ran twice.
auto payment(const std::string& name, std::optional<sg::Duration> expires_after) {
  using S = Payment;
  const auto assess = [](const S& state, sg::Context& context) {
    context.sleep_for(std::chrono::milliseconds(state.work_ms));
    return sg::update(&S::log, {"assess"});
  };
  const auto pay = [](const S& state, sg::Context& context) {
    context.once("transfer", [&] {
      std::ofstream(state.ledger, std::ios::app) << sg::concat(state.payee, ' ', state.cents, '\n');
      context.sleep_for(std::chrono::milliseconds(state.work_ms));
    });
    const std::string user = sg::text_member(context.configurable(), "user");
    return sg::update(&S::log, {user.empty() ? "pay" : "pay for " + user});
  };
  sg::StateGraph<S> graph(name);
  graph.add_node("assess", assess)
      .add_node("pay", pay,
                {.requires_approval = true,
                 .editable = {"cents", "ledger"},
                 .expires_after = expires_after,
                 .safe_to_repeat = true});
  return in_line(graph, {"assess", "pay"});
}

}  // namespace

int main(int argc, char** argv) {
  sg::Host host;
  host.add(counter()).add(approval()).add(ask()).add(slow()).add(failing()).add(chat()).add(memo());
  host.add(payment("payment", {})).add(payment("hasty-payment", std::chrono::milliseconds(200)));
  return host.main(argc, argv);
}
