# Turns on the warnings that all of stepgraph's own source is held to.
function(stepgraph_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${STEPGRAPH_WERROR}>:-Werror>)
endfunction()

# Declares stepgraph::NAME from the calling folder's include/ and src/.
function(stepgraph_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(stepgraph_${name} STATIC ${sources})
  add_library(stepgraph::${name} ALIAS stepgraph_${name})
  target_include_directories(stepgraph_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_compile_features(stepgraph_${name} PUBLIC cxx_std_20)
  set_target_properties(stepgraph_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(stepgraph_${name} PRIVATE -fno-semantic-interposition)
  stepgraph_warnings(stepgraph_${name})
endfunction()
