find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options GLOBAL)

stepgraph_library(host)
target_link_libraries(stepgraph_host PUBLIC stepgraph::nodes
  PRIVATE stepgraph::sqlite Boost::program_options)
target_compile_definitions(stepgraph_host PRIVATE STEPGRAPH_VERSION="${PROJECT_VERSION}")

add_executable(stepgraph main.cpp)
target_link_libraries(stepgraph PRIVATE stepgraph::host stepgraph::graphs)
stepgraph_warnings(stepgraph)
