add_executable(stepgraph-fixtures fixtures.cpp)
target_link_libraries(stepgraph-fixtures PRIVATE stepgraph::host)

# Runs NAME.test.mjs under a label. Any further arguments wrap the command.
function(stepgraph_node_test label name)
  set(modules ${PROJECT_BINARY_DIR}/services/node_modules)
  add_test(NAME "${label}: ${name}" COMMAND ${ARGN} sh -c
    [[test -d "$NODE_PATH/playwright-core" || { echo "SKIPPED: this needs scripts/install-services"; exit; }; exec node --test-reporter=spec "$0"]]
    ${CMAKE_CURRENT_SOURCE_DIR}/${name}.test.mjs)
  set_tests_properties("${label}: ${name}" PROPERTIES LABELS ${label} TIMEOUT 1200 SKIP_REGULAR_EXPRESSION "SKIPPED:"
    ENVIRONMENT "NODE_PATH=${modules};STEPGRAPH_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()

foreach(name api guards kill page)
  stepgraph_node_test(server ${name})
endforeach()
if(TARGET stepgraph::postgres)
  foreach(name api workers)
    stepgraph_node_test(postgres ${name} ${with_postgres})
  endforeach()
endif()
