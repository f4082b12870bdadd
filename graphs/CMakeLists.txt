find_library(CSV_LIBRARY csv REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

stepgraph_library(graphs)
target_link_libraries(stepgraph_graphs PUBLIC stepgraph::engine PRIVATE ${CSV_LIBRARY} ICU::uc)

# Each data file is compiled in as a string literal, so that the program needs no files beside it.
file(GLOB data_files CONFIGURE_DEPENDS data/*)
foreach(data_file IN LISTS data_files)
  get_filename_component(name ${data_file} NAME)
  file(READ ${data_file} text)
  file(CONFIGURE OUTPUT data/${name}.inc CONTENT "R\"data(@text@)data\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${data_file})
endforeach()
target_include_directories(stepgraph_graphs PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
