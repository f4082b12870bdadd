find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url GLOBAL)
find_package(OpenSSL 3 REQUIRED GLOBAL)
find_package(CURL REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_package(fmt REQUIRED GLOBAL)
find_package(spdlog REQUIRED GLOBAL)
find_package(yaml-cpp REQUIRED GLOBAL)

stepgraph_library(nodes)
target_link_libraries(stepgraph_nodes PUBLIC stepgraph::engine
  PRIVATE Boost::url OpenSSL::SSL CURL::libcurl SQLite::SQLite3 fmt::fmt ${CCTZ_LIBRARY} spdlog::spdlog
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_definitions(stepgraph_nodes PRIVATE STEPGRAPH_VERSION="${PROJECT_VERSION}")
