find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options GLOBAL)
find_package(yaml-cpp REQUIRED GLOBAL)

stepgraph_library(host)
target_link_libraries(stepgraph_host PUBLIC stepgraph::engine
  PRIVATE stepgraph::sqlite Boost::program_options $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(stepgraph_host PRIVATE STEPGRAPH_VERSION="${PROJECT_VERSION}")

add_executable(stepgraph main.cpp)
target_link_libraries(stepgraph PRIVATE stepgraph::host stepgraph::graphs)
stepgraph_warnings(stepgraph)
