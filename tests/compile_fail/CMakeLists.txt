add_library(no_mistake OBJECT mistakes.cpp)
target_link_libraries(no_mistake PRIVATE stepgraph::engine)

function(expect_error name statement words)
  add_test(NAME "does not compile: ${name}"
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wfatal-errors "-DMISTAKE=${statement}"
      -I${PROJECT_SOURCE_DIR}/engine/include -idirafter "$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>"
      ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp)
  set_tests_properties("does not compile: ${name}" PROPERTIES LABELS compile PASS_REGULAR_EXPRESSION "error: [^\n]*${words}")
endfunction()

expect_error("a misspelt field" "(void)sg::update(&Order::cnets, 1)" "cnets")
expect_error("text for a number" "(void)sg::update(&Order::cents, \"900\")" "wrong type for the field")
expect_error("a fraction for a whole number" "(void)sg::update(&Order::cents, 9.99)" "wrong type for the field")
expect_error("text for a flag" "(void)sg::update(&Order::paid, \"no\")" "wrong type for the field")
expect_error("a number for a list" "(void)sg::update(&Order::log, 3)" "wrong type for the field")
expect_error("a field of another struct" "(void)sg::update(&Order::cents, 1).set(&Other::n, 1)" "another struct")
expect_error("an update of another state" "graph.add_node(\"a\", std::function<sg::Update<Other>(const Order&)>())" "its own graph's state")
expect_error("an undescribed member" "sg::StateGraph<Partial> partial(\"p\")" "never be stored")
expect_error("an undescribed enum" "(void)sg::to_json(Unnamed::first)" "BOOST_DESCRIBE_ENUM")
