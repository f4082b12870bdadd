find_library(CSV_LIBRARY csv REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)

stepgraph_library(graphs)
stepgraph_embed(stepgraph_graphs data)
target_link_libraries(stepgraph_graphs PUBLIC stepgraph::nodes PRIVATE ${CSV_LIBRARY} ICU::uc fmt::fmt)
