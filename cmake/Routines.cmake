# Turns each file of SQL in src into a C array of its name: postgres_switch.sql gives
# postgres_switch_sql. Sets ROUTINES_SOURCE to the C file.
set(ROUTINES_SOURCE ${CMAKE_BINARY_DIR}/generated/routines.c)
file(GLOB_RECURSE routines CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.sql)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${routines})
set(arrays "")
foreach(path IN LISTS routines)
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
  string(APPEND arrays "const char ${name}_sql[] = {\n${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT ${ROUTINES_SOURCE} CONTENT "${arrays}" @ONLY)
