// A model reads a competitor's page, code sets the price, and a person approves the change.
//   example-price_monitor run prices --page competitor.html --product "Sencha 100 g" --cents 850 --floor-cents 700

#include <fstream>
#include <stepgraph/host.hpp>
#include <stepgraph/location.hpp>
#include <stepgraph/text_file.hpp>
namespace sg = stepgraph;

struct Offer {
  std::optional<int> cents;
};
BOOST_DESCRIBE_STRUCT(Offer, (), (cents))

struct Prices {
  sg::Location page;
  std::string product;
  int cents = 0;
  int floor_cents = 0;
  Offer rival;
  int new_cents = 0;
};
BOOST_DESCRIBE_STRUCT(Prices, (), (page, product, cents, floor_cents, rival, new_cents))

auto prices(const sg::Config& config) {
  auto look = [config](const Prices& state, sg::Context& ctx) {
    const std::string page = sg::read_text_file(*sg::fetch(config, state.page, ctx.stop_token()));
    const auto rival = config.model("cheap")->ask<Offer>(
        ctx, {.system = "Give this page's price for " + state.product + ", or null.", .messages = {sg::user(page)}});
    // Whatever the page says, the price only falls, and never below the floor.
    return sg::update(&Prices::rival, rival)
        .set(&Prices::new_cents, std::min(state.cents, std::max(rival.cents.value_or(state.cents), state.floor_cents)));
  };
  auto change = [](const Prices& state) {
    std::ofstream("prices.txt", std::ios::app) << state.product << ": " << state.new_cents << '\n';
  };
  return sg::StateGraph<Prices>("prices")
      .add_input(&Prices::page, &Prices::product, &Prices::cents, &Prices::floor_cents)
      .add_node("look", look)
      .add_node("change", change,
                {.requires_approval = true, .editable = {"new_cents"}, .expires_after = std::chrono::hours(24)})
      .add_edge(sg::START, "look")
      .add_conditional_edges("look",
                             [](const Prices& state) { return state.new_cents < state.cents ? "change" : sg::END; },
                             {"change", sg::END});
}

int main(int argc, char** argv) { return sg::Host().add(prices).main(argc, argv); }
