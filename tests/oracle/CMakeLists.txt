add_executable(lineage-fingerprints fingerprints.c)
target_link_libraries(lineage-fingerprints PRIVATE lineage_core)
set_target_properties(lineage-fingerprints PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

# The program with switches for the guards of rules and facts, for test_rules.py.
file(GLOB_RECURSE SWITCHED_SOURCES CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/lineage/facts/*.c
     ${CMAKE_SOURCE_DIR}/src/lineage/rules/*.c)
add_executable(lineage-switched ${CLI_SOURCES} ${SWITCHED_SOURCES})
target_compile_definitions(lineage-switched PRIVATE LINEAGE_RULE_SWITCHES)
target_compile_options(lineage-switched PRIVATE -O0)
target_link_libraries(lineage-switched PRIVATE lineage_core)
set_target_properties(lineage-switched PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
