add_executable(lineage-templates render.c ../support/templates.c)
target_include_directories(lineage-templates PRIVATE ..)
target_link_libraries(lineage-templates PRIVATE lineage_core)
set_target_properties(lineage-templates PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
