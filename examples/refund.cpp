#include <iostream>
#include <stepgraph/sqlite.hpp>
#include <stepgraph/stepgraph.hpp>
namespace sg = stepgraph;

struct Refund {
  int cents = 0;
  sg::Append<std::string> log;  // The field's type is its reducer.
};
BOOST_DESCRIBE_STRUCT(Refund, (), (cents, log))

int main() {
  auto assess = [](const Refund&) { return sg::update(&Refund::log, {"assessed"}); };
  auto route = [](const Refund& refund) { return refund.cents > 0 ? "pay" : sg::END; };
  auto pay = [](const Refund& refund, sg::Context& ctx) {
    ctx.once("transfer",
             [&](std::string_view key) { std::cout << "paid " << refund.cents << ", key " << key << '\n'; });
  };
  auto graph = sg::StateGraph<Refund>("refund")
                   .add_node("assess", assess)
                   .add_node("pay", pay, {.requires_approval = true})
                   .add_edge(sg::START, "assess")
                   .add_conditional_edges("assess", route, {"pay", sg::END})
                   .compile({.checkpointer = sg::sqlite("refunds.db")});

  auto paused = graph.invoke(sg::update(&Refund::cents, 900), {.thread = "order-17"});
  graph.approve(paused.requests.front().id, {.by = "finance"});  // Or days later, in another process.
}
