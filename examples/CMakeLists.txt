# Builds an example, and tests that it prints what it should.
function(stepgraph_example name output)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE stepgraph::sqlite)
  stepgraph_warnings(example-${name})
  add_test(NAME "examples: ${name}" COMMAND example-${name})
  set_tests_properties("examples: ${name}" PROPERTIES LABELS examples PASS_REGULAR_EXPRESSION "${output}")
endfunction()

stepgraph_example(refund "^paid 900, key [0-9a-z]+\n$")
stepgraph_example(map_reduce "\n5 words\n$")
stepgraph_example(question "quote/haggle asks.*\ntotal 170\n$")

# tests/examples runs these against a scripted model.
foreach(name agent chat_memory code_review codebase_investigator email_reply essay file_agent folder_summaries policy_question
    price_monitor product_image review_eval sales_agent sql_refine stock_planner support_triage weekly_report)
  add_executable(example-${name} ${name}.cpp)
  target_link_libraries(example-${name} PRIVATE stepgraph::host stepgraph::graphs)
  # They wait for models, so optimising them would only slow the build.
  target_compile_options(example-${name} PRIVATE -O0)
  stepgraph_warnings(example-${name})
  add_dependencies(examples-tests example-${name})
endforeach()
add_dependencies(nodes-tests example-agent)

add_test(NAME "examples: the README shows refund.cpp as it is"
  COMMAND sh -c [[sed '1,/^```cpp$/d' README.md | sed '/^```$/,$d' | diff - examples/refund.cpp]]
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties("examples: the README shows refund.cpp as it is" PROPERTIES LABELS examples)
