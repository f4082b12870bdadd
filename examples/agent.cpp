// An agent with two tools, one behind a gate, served by the command line:
//   STEPGRAPH_MODEL=ollama:llama3.2 example-agent run shop --messages "Refund order 17" --thread chat

#include <iostream>
#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
namespace sg = stepgraph;

struct Order {
  int order_id = 0;
};
BOOST_DESCRIBE_STRUCT(Order, (), (order_id))

struct Refund {
  int order_id = 0;
  int cents = 0;
};
BOOST_DESCRIBE_STRUCT(Refund, (), (order_id, cents))

int main(int argc, char** argv) {
  const std::map<int, int> totals{{17, 900}, {18, 4250}};
  auto look_up = [&](const Order& order) { return sg::concat("It came to ", totals.at(order.order_id), " cents."); };
  auto refund = [](const Refund& wanted) { std::cerr << "refunded " << wanted.cents << " cents\n"; };

  auto build = [&](const sg::Config& config) {
    return sg::react_agent(config.model(),
                           {.name = "shop",
                            .system = "You help a shop's staff with orders.",
                            .tools = {sg::tool("look_up", "The total of an order", look_up, {.safe_to_repeat = true}),
                                      sg::tool("refund", "Pays a refund", refund, {.requires_approval = true})}});
  };
  return sg::Host()
      .add(build, {.summary = [](const sg::AgentState& state) { return state.answer + '\n'; }})
      .main(argc, argv);
}
