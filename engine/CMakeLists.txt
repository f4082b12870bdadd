find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json GLOBAL)
find_package(Threads REQUIRED GLOBAL)

stepgraph_library(engine)
target_link_libraries(stepgraph_engine PUBLIC Boost::json Threads::Threads)
