#include <stepgraph/host.hpp>
#include <stepgraph/shop.hpp>

int main(int argc, char** argv) {
  namespace shop = stepgraph::shop;
  stepgraph::Host host;
  for (const auto graph : {shop::daily_report, shop::inventory_alert, shop::review_monitor, shop::operations})
    host.add(graph, {.summary = shop::summarize,
                     .approval_hint = "To change a line, approve with --set /proposal/LINE/quantity=N; 0 strikes it."});
  host.set_starter_config(
#include "data/starter.yaml.inc"
  );
  return host.main(argc, argv);
}
