find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options GLOBAL)

find_library(PROMETHEUS_LIBRARY prometheus-cpp-core REQUIRED)

stepgraph_library(host)
stepgraph_embed(stepgraph_host web)
target_link_libraries(stepgraph_host PUBLIC stepgraph::nodes
  PRIVATE stepgraph::sqlite $<TARGET_NAME_IF_EXISTS:stepgraph::postgres>
  Boost::program_options Boost::url fmt::fmt OpenSSL::Crypto ${PROMETHEUS_LIBRARY})
target_compile_definitions(stepgraph_host PRIVATE STEPGRAPH_VERSION="${PROJECT_VERSION}")

add_executable(stepgraph main.cpp)
target_link_libraries(stepgraph PRIVATE stepgraph::host stepgraph::graphs)
stepgraph_embed(stepgraph data)
stepgraph_warnings(stepgraph)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(stepgraph PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
