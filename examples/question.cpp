// A subgraph with its own state asks a person a typed question.

#include <iostream>
#include <stepgraph/stepgraph.hpp>
namespace sg = stepgraph;

struct Quote {
  int list_price = 0;
  int price = 0;
};
BOOST_DESCRIBE_STRUCT(Quote, (), (list_price, price))

struct Sale {
  int total = 0;
};
BOOST_DESCRIBE_STRUCT(Sale, (), (total))

int main() {
  auto haggle = [](const Quote& quote, sg::Context& ctx) {
    const int percent = ctx.interrupt<int>("What discount, in percent?");
    return sg::update(&Quote::price, quote.list_price * (100 - percent) / 100);
  };
  auto quoting = sg::StateGraph<Quote>("quote").add_node("haggle", haggle).add_edge(sg::START, "haggle");

  auto in = [](const Sale& sale) { return sg::update(&Quote::list_price, sale.total); };
  auto out = [](const Quote& quote) { return sg::update(&Sale::total, quote.price); };
  auto graph = sg::StateGraph<Sale>("sale")
                   .add_subgraph("quote", quoting, in, out)
                   .add_edge(sg::START, "quote")
                   .compile({.checkpointer = sg::memory_checkpointer()});

  const sg::Request request = graph.invoke(sg::update(&Sale::total, 200)).requests.front();
  std::cout << request.node << " asks " << sg::dump_json(request.question) << '\n';
  std::cout << "total " << graph.answer(request.id, 15).values.total << '\n';
}
