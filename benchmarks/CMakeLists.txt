add_executable(stepgraph-bench main.cpp table.cpp shapes.cpp)
target_include_directories(stepgraph-bench PRIVATE ../tests)
target_link_libraries(stepgraph-bench PRIVATE stepgraph::sqlite SQLite::SQLite3)
stepgraph_warnings(stepgraph-bench)
