# Turns on the warnings that all of stepgraph's own source is held to.
function(stepgraph_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${STEPGRAPH_WERROR}>:-Werror>)
endfunction()

# Declares stepgraph::NAME from the calling folder's include/ and src/, or the named folder in place of src/.
function(stepgraph_library name)
  list(APPEND ARGN src)
  list(GET ARGN 0 folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(stepgraph_${name} STATIC ${sources})
  add_library(stepgraph::${name} ALIAS stepgraph_${name})
  target_include_directories(stepgraph_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_compile_features(stepgraph_${name} PUBLIC cxx_std_20)
  set_target_properties(stepgraph_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(stepgraph_${name} PRIVATE -fno-semantic-interposition)
  stepgraph_warnings(stepgraph_${name})
endfunction()

# Compiles each file of `folder` in, so that programs need no files beside them: as the string literal FOLDER/NAME.inc,
# and all of them as pairs of name and text in FOLDER.inc.
function(stepgraph_embed target folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  foreach(path IN LISTS files)
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  string(APPEND pairs "{\"${name}\",\n#include \"${folder}/${name}.inc\"\n},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@pairs@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
