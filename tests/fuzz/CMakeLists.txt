# The replay of the committed inputs, and with LINEAGE_SANITIZE=...,fuzzer-no-link the fuzzers.
add_library(fuzz_harness STATIC harness.c sides.c ../support/templates.c)
target_include_directories(fuzz_harness PRIVATE ..)
target_link_libraries(fuzz_harness PUBLIC lineage_core)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_harness)

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/inputs inputs/*)
foreach(target ${targets})
  file(GLOB inputs CONFIGURE_DEPENDS inputs/${target}/*)
  add_test(NAME replay_${target} COMMAND fuzz_replay ${target} ${inputs})
endforeach()

if(LINEAGE_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzzer fuzzer.c)
  target_link_libraries(fuzzer PRIVATE fuzz_harness -fsanitize=fuzzer)
endif()
