# Generates the lexers, the parsers and the table of keywords from grammar/ into the build folder.
foreach(tool re2c lemon)
  find_program(${tool}_PROGRAM ${tool})
  if(NOT ${tool}_PROGRAM)
    lineage_missing(${tool} ${tool} ${tool})
  endif()
endforeach()

set(GRAMMAR ${PROJECT_SOURCE_DIR}/grammar)
set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${GENERATED})

set(RE2C ${re2c_PROGRAM} -W --bit-vectors --no-generation-date)
if(LINEAGE_WERROR)
  list(APPEND RE2C -Werror)
endif()

# Makes ${name}.c in the build folder.
function(generate_lexer name source)
  add_custom_command(
    OUTPUT ${GENERATED}/${name}.c
    COMMAND ${RE2C} -o ${GENERATED}/${name}.c ${source}
    DEPENDS ${source})
endfunction()

# Makes ${name}.c and ${name}.h from the files that follow. A conflict fails the build, and
# ${name}.out then explains it. lemon leaves an unchanged header alone.
function(generate_parser name)
  add_custom_command(
    OUTPUT ${GENERATED}/${name}.c ${GENERATED}/${name}.h
    COMMAND ${CMAKE_COMMAND} -E cat ${ARGN} > ${name}.y
    COMMAND ${lemon_PROGRAM} -l ${name}.y || (${CMAKE_COMMAND} -E rm -f ${name}.c && false)
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.h
    WORKING_DIRECTORY ${GENERATED}
    DEPENDS ${ARGN})
  set_source_files_properties(${GENERATED}/${name}.c PROPERTIES COMPILE_OPTIONS
                              "-Wno-unused-parameter;-Wno-unused-variable;-Wno-unused-value")
endfunction()

set(RULES prelude expressions calls types queries tables reshaping pipes writes definitions)
list(TRANSFORM RULES REPLACE ".+" "${GRAMMAR}/rules/\\0.y")
generate_lexer(lexer ${GRAMMAR}/lexer.re)
generate_parser(rules ${RULES})
generate_lexer(jinja_lexer ${GRAMMAR}/jinja/lexer.re)
generate_parser(jinja_rules ${GRAMMAR}/jinja/rules.y)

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

set(GRAMMAR_SOURCES lexer.c rules.c rules.h keyword_rows.h jinja_lexer.c jinja_rules.c jinja_rules.h)
list(TRANSFORM GRAMMAR_SOURCES PREPEND ${GENERATED}/)
