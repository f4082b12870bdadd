// An agent whose tools compute every figure, here by running the daily report on sales.csv.
//   example-sales_agent run sales --messages "Was anything odd on 30 December 2026?"

#include <stepgraph/agent.hpp>
#include <stepgraph/host.hpp>
#include <stepgraph/shop.hpp>
namespace sg = stepgraph;

struct Day {
  sg::Date date;
};
BOOST_DESCRIBE_STRUCT(Day, (), (date))

auto sales(const sg::Config& config) {
  using S = sg::shop::State;
  auto report = [graph = sg::shop::daily_report(sg::Config()).compile()](const Day& day) {
    return graph.invoke(sg::update(&S::sales, {"sales.csv"}).set(&S::date, day.date), {.rehearsal = true}).values;
  };
  return sg::react_agent(
      config.model(),
      {.name = "sales",
       .system = "You answer questions about a shop's sales. Take every figure from a tool.",
       .tools = {sg::tool("day_figures", "A day's revenue, orders and units",
                          [=](const Day& day) { return report(day).day; }, {.safe_to_repeat = true}),
                 sg::tool("anomalies", "What was unusual on a day",
                          [=](const Day& day) { return report(day).anomalies; }, {.safe_to_repeat = true})}});
}

int main(int argc, char** argv) { return sg::Host().add(sales, {.summary = &sg::AgentState::answer}).main(argc, argv); }
