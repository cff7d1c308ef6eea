# Generates the lexer, the parser and the table of keywords from grammar/ into the build folder.
foreach(tool re2c lemon)
  find_program(${tool}_PROGRAM ${tool})
  if(NOT ${tool}_PROGRAM)
    message(FATAL_ERROR "${tool} is missing. On Debian or Ubuntu: apt-get install ${tool}")
  endif()
endforeach()

set(GRAMMAR ${PROJECT_SOURCE_DIR}/grammar)
set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})

set(RE2C ${re2c_PROGRAM} -W --bit-vectors --no-generation-date)
if(LINEAGE_WERROR)
  list(APPEND RE2C -Werror)
endif()

add_custom_command(
  OUTPUT ${GENERATED}/lexer.c
  COMMAND ${RE2C} -o ${GENERATED}/lexer.c ${GRAMMAR}/lexer.re
  DEPENDS ${GRAMMAR}/lexer.re)

set(RULES prelude expressions calls types queries tables reshaping pipes writes definitions)
list(TRANSFORM RULES REPLACE ".+" "${GRAMMAR}/rules/\\0.y")
# A conflict fails the build; rules.out then explains it. lemon leaves an unchanged header alone.
add_custom_command(
  OUTPUT ${GENERATED}/rules.c ${GENERATED}/rules.h
  COMMAND ${CMAKE_COMMAND} -E cat ${RULES} > rules.y
  COMMAND ${lemon_PROGRAM} -l rules.y || (${CMAKE_COMMAND} -E rm -f rules.c && false)
  COMMAND ${CMAKE_COMMAND} -E touch rules.h
  WORKING_DIRECTORY ${GENERATED}
  DEPENDS ${RULES})
set_source_files_properties(${GENERATED}/rules.c PROPERTIES COMPILE_OPTIONS
                            "-Wno-unused-parameter;-Wno-unused-variable;-Wno-unused-value")

set(WORDS names operators expressions queries definitions)
list(TRANSFORM WORDS APPEND .txt)
string(JOIN "," WORD_LISTS ${WORDS})
list(TRANSFORM WORDS PREPEND ${GRAMMAR}/words/)
add_custom_command(
  OUTPUT ${GENERATED}/keyword_rows.h
  COMMAND ${CMAKE_COMMAND} -DINPUTS=${WORD_LISTS} -DOUTPUT=${GENERATED}/keyword_rows.h -P
          ${CMAKE_CURRENT_LIST_DIR}/Keywords.cmake
  WORKING_DIRECTORY ${GRAMMAR}/words
  DEPENDS ${WORDS} ${CMAKE_CURRENT_LIST_DIR}/Keywords.cmake)

set(GRAMMAR_SOURCES ${GENERATED}/lexer.c ${GENERATED}/rules.c ${GENERATED}/rules.h
                    ${GENERATED}/keyword_rows.h)
