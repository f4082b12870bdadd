find_package(SQLite3 3.37 REQUIRED GLOBAL)

# What the two databases share.
stepgraph_library(sql src/sql)
target_link_libraries(stepgraph_sql PUBLIC stepgraph::engine)

stepgraph_library(sqlite src/sqlite)
target_link_libraries(stepgraph_sqlite PUBLIC stepgraph::sql PRIVATE SQLite::SQLite3)
