add_executable(stepgraph-conformance conformance/main.cpp conformance/scenario.cpp)
target_include_directories(stepgraph-conformance PRIVATE .)
target_link_libraries(stepgraph-conformance PRIVATE stepgraph::sqlite)
