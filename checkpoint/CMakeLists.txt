find_package(SQLite3 3.37 REQUIRED GLOBAL)

stepgraph_library(sqlite)
target_link_libraries(stepgraph_sqlite PUBLIC stepgraph::engine PRIVATE SQLite::SQLite3)
