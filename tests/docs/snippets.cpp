// What the docs' C++ blocks take for granted, so that they compile.

#include <iostream>
#include <stepgraph/agent.hpp>
#include <stepgraph/config.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/mcp.hpp>
#include <stepgraph/operations.hpp>
#include <stepgraph/sqlite.hpp>

namespace sg = stepgraph;

namespace concepts {

struct Order {
  int cents = 0;
  sg::Append<std::string> log;
};
BOOST_DESCRIBE_STRUCT(Order, (), (cents, log))

struct Quote {
  int price = 0;
};
BOOST_DESCRIBE_STRUCT(Quote, (), (price))

struct Bank {
  std::string pay(int cents, std::string_view key);
};

sg::Update<Quote> in(const Order&);
sg::Update<Order> out(const Quote&);

void building(sg::StateGraph<Order>& graph, const sg::StateGraph<Order>& review, const sg::StateGraph<Quote>& quoting) {
#include "concepts-1.inc"
#include "concepts-2.inc"
}

void running(const sg::CompiledGraph<Order>& graph, const std::string& id, const sg::Update<Order>& input) {
#include "concepts-3.inc"
#include "concepts-4.inc"
#include "concepts-6.inc"
}

void in_a_node(sg::Context& ctx, Bank& bank, int cents, const std::string& id) {
#include "concepts-5.inc"
#include "concepts-7.inc"
}

using Refund = Order;
sg::StateGraph<Refund> refund_graph();

void deploying() {
#include "guarantees-1.inc"
}

#include "command-line-1.inc"

}  // namespace concepts

namespace models {

struct Triage {
  std::string topic;
};
BOOST_DESCRIBE_STRUCT(Triage, (), (topic))

namespace shop {
std::string refund(int order_id);
}

void calling(sg::Context& ctx, const std::string& ticket, const std::vector<sg::Prompt>& prompts) {
#include "models-1.inc"
#include "models-6.inc"
}

#include "models-2.inc"

void with_a_tool(const sg::SharedModel& model) {
#include "models-3.inc"
}

struct Chat {
  sg::Messages messages;
  std::string user;
};
BOOST_DESCRIBE_STRUCT(Chat, (), (messages, user))

void in_a_loop(const sg::SharedModel& model) {
#include "models-4.inc"
}

void with_a_server(const sg::SharedModel& model) {
#include "models-5.inc"
}

}  // namespace models

namespace tutorial {

#include "tutorial-1.inc"
#include "tutorial-2.inc"
#include "tutorial-3.inc"

}  // namespace tutorial
