find_package(doctest REQUIRED)

add_library(test_support STATIC support/main.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC doctest::doctest stepgraph::sqlite $<TARGET_NAME_IF_EXISTS:stepgraph::postgres>
  SQLite::SQLite3)
# Tests spend their time compiling, not running.
target_compile_options(test_support PUBLIC -O0)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
include(${doctest_DIR}/doctest.cmake)

# Builds the folder's *_test.cpp into one program, and gives CTest each of its cases under the folder's name as a label.
function(stepgraph_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}-tests ${sources})
  target_link_libraries(${folder}-tests PRIVATE test_support ${ARGN})
  doctest_discover_tests(${folder}-tests TEST_PREFIX "${folder}: " ADD_LABELS 0
    PROPERTIES LABELS ${folder} TIMEOUT 300 SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

# Runs a command under the label `postgres`, beside a server of its own.
set(with_postgres ${PROJECT_SOURCE_DIR}/scripts/with-postgres)
function(stepgraph_postgres_test name)
  add_test(NAME "postgres: ${name}" COMMAND ${with_postgres} ${ARGN})
  set_tests_properties("postgres: ${name}" PROPERTIES LABELS postgres TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

stepgraph_suite(engine)
stepgraph_suite(checkpoint)

if(STEPGRAPH_PROGRAMS)
  add_executable(test-host host/test_host.cpp)
  target_link_libraries(test-host PRIVATE stepgraph::host)
  target_compile_options(test-host PRIVATE -O0)
  add_subdirectory(server)
  add_library(mock_server STATIC support/mock_server.cpp)
  target_link_libraries(mock_server PUBLIC test_support stepgraph::nodes OpenSSL::SSL)
  stepgraph_suite(nodes mock_server)
  stepgraph_suite(models mock_server)
  stepgraph_suite(examples mock_server)
  stepgraph_suite(process)
  stepgraph_suite(host stepgraph::host)
  stepgraph_suite(graphs stepgraph::graphs mock_server)
  add_dependencies(host-tests test-host stepgraph-fixtures)
  add_dependencies(graphs-tests stepgraph)
  add_subdirectory(compile_fail)
  add_subdirectory(docs)
endif()

add_subdirectory(fuzz)

add_executable(stepgraph-conformance conformance/main.cpp conformance/scenario.cpp)
target_include_directories(stepgraph-conformance PRIVATE .)
target_link_libraries(stepgraph-conformance PRIVATE stepgraph::sqlite $<TARGET_NAME_IF_EXISTS:stepgraph::postgres>)
foreach(cases named random)
  add_test(NAME "conformance: ${cases}" COMMAND stepgraph-conformance ${CMAKE_CURRENT_SOURCE_DIR}/conformance/${cases}.jsonl)
  set_tests_properties("conformance: ${cases}" PROPERTIES LABELS conformance)
endforeach()

if(TARGET stepgraph::postgres)
  add_executable(postgres-tests postgres/postgres_test.cpp)
  target_link_libraries(postgres-tests PRIVATE test_support PostgreSQL::PostgreSQL)
  stepgraph_postgres_test(faults $<TARGET_FILE:postgres-tests>)
  stepgraph_postgres_test(engine $<TARGET_FILE:engine-tests>)
  stepgraph_postgres_test(model $<TARGET_FILE:checkpoint-tests> "-tc=random operations*")
  foreach(cases named random)
    stepgraph_postgres_test("${cases} cases" $<TARGET_FILE:stepgraph-conformance> ${CMAKE_CURRENT_SOURCE_DIR}/conformance/${cases}.jsonl)
  endforeach()
endif()
