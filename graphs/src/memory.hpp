#pragma once

#include "files/export.hpp"

// What a shop remembers from one run to the next, in the graph's store.

namespace stepgraph::shop {

enum class Memory { orders, seen_reviews };
BOOST_DESCRIBE_ENUM(Memory, orders, seen_reviews)

[[nodiscard]] inline Namespace space_of(const State& state, Memory memory) {
  return {"shop", state.shop.empty() ? "default" : state.shop, std::string(name_of(memory))};
}

[[nodiscard]] inline std::vector<Json> recall(const Reading& reading, Memory memory) {
  if (reading.intake.store == nullptr)
    throw Error(Errc::invalid_graph, "this graph remembers earlier runs, so it needs a store in CompileOptions");
  std::vector<Json> values;
  for (StoreItem& item : reading.intake.store->search(space_of(reading.input, memory), {.limit = SIZE_MAX}))
    values.push_back(std::move(item.value));
  return values;
}

}  // namespace stepgraph::shop
