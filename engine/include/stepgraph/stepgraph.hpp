#pragma once

// The whole engine. Add <stepgraph/sqlite.hpp> for durable threads.

#include <stepgraph/operations.hpp>   // IWYU pragma: export
#include <stepgraph/state_graph.hpp>  // IWYU pragma: export
