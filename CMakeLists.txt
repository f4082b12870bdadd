cmake_minimum_required(VERSION 3.25)
project(stepgraph VERSION 0.1.0 LANGUAGES CXX)

# A project that embeds stepgraph gets the engine and the SQLite store, and needs only Boost and SQLite.
option(STEPGRAPH_PROGRAMS "Build the command line and its ready graphs" ${PROJECT_IS_TOP_LEVEL})
option(STEPGRAPH_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(STEPGRAPH_WERROR "Treat warnings in stepgraph's own source as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

include(cmake/library.cmake)
add_subdirectory(engine)
add_subdirectory(checkpoint)
