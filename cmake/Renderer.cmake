# Zips the Python package, and turns that into a C array, so that --exact needs only SQLMesh.
# Included, it sets RENDERER_SOURCE to the C file. As a script, it runs in the package's parent and
# writes OUTPUT.c.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(folder ${PROJECT_SOURCE_DIR}/integrations/python)
  set(output ${CMAKE_BINARY_DIR}/generated/renderer)
  set(RENDERER_SOURCE ${output}.c)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${folder}/lineage/*.py)
  add_custom_command(
    OUTPUT ${RENDERER_SOURCE}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -P ${CMAKE_CURRENT_LIST_FILE}
    WORKING_DIRECTORY ${folder}
    DEPENDS ${modules} ${CMAKE_CURRENT_LIST_FILE}
    VERBATIM)
  return()
endif()
cmake_minimum_required(VERSION 3.18)

file(GLOB_RECURSE modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lineage/*.py)
file(ARCHIVE_CREATE OUTPUT ${OUTPUT}.zip PATHS ${modules} FORMAT zip MTIME "2000-01-01 UTC")
file(READ ${OUTPUT}.zip bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE ${OUTPUT}.c "const unsigned char renderer_zip[] = {\n${bytes}};\n"
                       "const unsigned renderer_zip_size = sizeof renderer_zip;\n")
