cmake_minimum_required(VERSION 3.18)
include(cmake/Compiler.cmake)
project(lineage VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Column-level impact of changes to SQL projects")

option(LINEAGE_TESTS "Build the tests (needs Criterion)" OFF)
option(LINEAGE_WERROR "Treat compiler warnings as errors, as CI does" OFF)
set(LINEAGE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE LINEAGE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla)
# As on x86-64, where the tests run.
add_compile_options(-fsigned-char)
if(LINEAGE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # It moves hashes from registers to vectors through the stack, which stalls.
  add_compile_options(-fno-tree-slp-vectorize)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
if(LINEAGE_SANITIZE)
  add_compile_options(-fsanitize=${LINEAGE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LINEAGE_SANITIZE})
endif()
if(LINEAGE_SANITIZE MATCHES address)
  add_compile_definitions(LINEAGE_ADDRESS_SANITIZER)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Grammar.cmake)
include(cmake/Embed.cmake)
include(cmake/Routines.cmake)
include(cmake/Renderer.cmake)

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS src/*.c grammar/*.c)
file(GLOB CLI_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER CORE_SOURCES EXCLUDE REGEX "/src/cli/[^/]*$")

add_library(lineage_core STATIC ${CORE_SOURCES} ${GRAMMAR_SOURCES} ${PAGE_SOURCE}
                                ${ROUTINES_SOURCE} ${RENDERER_SOURCE})
target_include_directories(lineage_core PUBLIC include src . ${CMAKE_BINARY_DIR}/generated)
target_link_libraries(lineage_core PUBLIC lineage_dependencies)

if(CLI_SOURCES)
  add_executable(lineage ${CLI_SOURCES})
  target_link_libraries(lineage PRIVATE lineage_core)
endif()

add_subdirectory(bench)
add_subdirectory(tests/oracle)
add_subdirectory(tests/templates)
include(cmake/Install.cmake)

if(LINEAGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
