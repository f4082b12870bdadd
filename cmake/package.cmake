# `cmake --install`, `find_package(stepgraph COMPONENTS ...)` and the Debian package.

include(CMakePackageConfigHelpers)
write_basic_package_version_file(stepgraph-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/stepgraph-config.cmake ${PROJECT_BINARY_DIR}/stepgraph-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/stepgraph)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
if(STEPGRAPH_PROGRAMS)
  install(TARGETS stepgraph)
  install(FILES examples/shop/sales.csv examples/shop/inventory.csv examples/shop/reviews.csv
    DESTINATION ${CMAKE_INSTALL_DATADIR}/stepgraph/shop)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The stepgraph authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "State-graph engine with approvals, and ready graphs for online sellers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, ca-certificates, netbase")
# What building against the engine and the SQLite store takes.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libboost-json${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev, libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev, libsqlite3-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bubblewrap)
include(CPack)
