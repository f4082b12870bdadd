find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json GLOBAL)
find_package(Threads REQUIRED GLOBAL)

stepgraph_library(engine)
target_link_libraries(stepgraph_engine PUBLIC Boost::json Threads::Threads)

# The phases of a step share their headers and call one another, so they are a group of their own.
set_source_files_properties(src/run.cpp src/plan.cpp src/execute.cpp src/reduce.cpp src/route.cpp src/commit.cpp
  src/frame.cpp src/invoke.cpp PROPERTIES UNITY_GROUP loop)
