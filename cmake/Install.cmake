# What `cmake --install`, the .deb and the wheel hold.

# The program has these libraries linked in, so their notices go with it.
function(install_notices destination)
  foreach(library IN LISTS LIBRARIES)
    if(NOTICE_${library})
      install(FILES ${NOTICE_${library}} DESTINATION ${destination} RENAME ${library}.txt)
    endif()
  endforeach()
endfunction()

if(SKBUILD)
  install(TARGETS lineage DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(FILES integrations/action/report.py DESTINATION lineage RENAME _github.py)
  install_notices(${SKBUILD_METADATA_DIR}/licenses)
  return()
endif()

# Builds for development are spared the rest.
if(CMAKE_BUILD_TYPE STREQUAL Debug OR LINEAGE_SANITIZE)
  install(CODE "message(FATAL_ERROR \"Install a plain release build: -DCMAKE_BUILD_TYPE=Release\")")
  return()
endif()

include(GNUInstallDirs)
set(PACKAGING ${PROJECT_BINARY_DIR}/packaging)

# ---- liblineage: the program's own objects, with only the functions of lineage.h visible.

set_target_properties(lineage_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(lineage_core PRIVATE -fno-semantic-interposition)
add_library(lineage_shared SHARED $<TARGET_OBJECTS:lineage_core>)
set_target_properties(lineage_shared PROPERTIES OUTPUT_NAME lineage LINKER_LANGUAGE C
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_dependencies(lineage_shared lineage_core)
# A system's archives are seldom fit to go into a shared object.
foreach(library yaml yajl utf8proc pcre2-8 md)
  find_library(${library}_SHARED_LIBRARY ${library} REQUIRED)
  target_link_libraries(lineage_shared PRIVATE ${${library}_SHARED_LIBRARY})
endforeach()
target_link_libraries(lineage_shared PRIVATE Threads::Threads Iconv::Iconv m)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/lineage.h)
file(STRINGS include/lineage.h declarations REGEX "^[A-Za-z].*lineage_[a-z_]+\\(")
string(REGEX MATCHALL "lineage_[a-z_]+" exported "${declarations}")
if(APPLE)
  string(REPLACE ";" "\n_" lines "_${exported}")
  file(CONFIGURE OUTPUT ${PACKAGING}/exports.map CONTENT "${lines}\n")
  target_link_options(lineage_shared PRIVATE LINKER:-exported_symbols_list,${PACKAGING}/exports.map)
else()
  file(CONFIGURE OUTPUT ${PACKAGING}/exports.map CONTENT "{ global: ${exported}; local: *; };\n")
  target_link_options(lineage_shared PRIVATE LINKER:--version-script=${PACKAGING}/exports.map
                      LINKER:--no-undefined)
endif()
set_property(TARGET lineage_shared PROPERTY LINK_DEPENDS ${PACKAGING}/exports.map)

# The prefix is found from the file's own place, since it may be chosen only when installing.
file(RELATIVE_PATH PKG_CONFIG_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH PKG_CONFIG_LIBDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH PKG_CONFIG_INCLUDEDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/lineage.pc.in ${PACKAGING}/lineage.pc @ONLY)

# ---- The man page and the completions

file(GLOB manual_sources CONFIGURE_DEPENDS packaging/*.c)
list(APPEND manual_sources ${CLI_SOURCES})
list(FILTER manual_sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_executable(manuals ${manual_sources})
set_target_properties(manuals PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PACKAGING})
target_link_libraries(manuals PRIVATE lineage_core)
add_custom_command(TARGET manuals POST_BUILD COMMAND manuals ${PACKAGING}
                   COMMAND gzip -9nkf ${PACKAGING}/lineage.1)

# ---- Installing

set(share ${CMAKE_INSTALL_DATAROOTDIR})
install(TARGETS lineage lineage_shared)
install(FILES include/lineage.h TYPE INCLUDE)
install(FILES ${PACKAGING}/lineage.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PACKAGING}/lineage.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PACKAGING}/lineage.bash DESTINATION ${share}/bash-completion/completions
        RENAME lineage)
install(FILES ${PACKAGING}/lineage.fish DESTINATION ${share}/fish/vendor_completions.d)
# Debian's zsh looks in another folder under /usr than under any other prefix.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PACKAGING}/_lineage\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${share}/zsh/\${folder}\")")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install_notices(${CMAKE_INSTALL_DOCDIR}/licenses)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The lineage authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads a change to a SQLMesh, dbt or plain SQL project and says which tables\nmust be rebuilt and which can be skipped. It needs no warehouse.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
