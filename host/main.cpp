#include <stepgraph/host.hpp>
#include <stepgraph/inventory_alert.hpp>

int main(int argc, char** argv) {
  namespace shop = stepgraph::shop;
  return stepgraph::Host().add(shop::inventory_alert(), {.summary = shop::summarize}).main(argc, argv);
}
