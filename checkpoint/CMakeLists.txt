find_package(SQLite3 3.37 REQUIRED GLOBAL)

# What the two databases share.
stepgraph_library(sql src/sql)
target_link_libraries(stepgraph_sql PUBLIC stepgraph::engine)

stepgraph_library(sqlite src/sqlite)
target_link_libraries(stepgraph_sqlite PUBLIC stepgraph::sql PRIVATE SQLite::SQLite3)

if(STEPGRAPH_POSTGRES)
  find_package(PostgreSQL 14 GLOBAL)
endif()
if(STEPGRAPH_POSTGRES AND PostgreSQL_FOUND)
  stepgraph_library(postgres src/postgres)
  target_link_libraries(stepgraph_postgres PUBLIC stepgraph::sql PRIVATE PostgreSQL::PostgreSQL)
  target_compile_definitions(stepgraph_postgres INTERFACE STEPGRAPH_POSTGRES)
endif()
