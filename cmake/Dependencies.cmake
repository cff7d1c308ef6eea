# The libraries that lineage links. Archives are preferred to shared objects: the program then
# starts faster and needs nothing but libc where it is installed.
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
add_library(lineage_dependencies INTERFACE)
target_link_libraries(lineage_dependencies INTERFACE Threads::Threads Iconv::Iconv m)

# `name` is Homebrew's for it, and `package` Debian's. The library's file names follow.
function(lineage_require name header package)
  find_path(${name}_INCLUDE ${header})
  set(found ${${name}_INCLUDE})
  if(ARGN)
    find_library(${name}_LIBRARY NAMES ${ARGN})
    if(NOT ${name}_LIBRARY)
      set(found FALSE)
    endif()
  endif()
  if(NOT found)
    lineage_missing(${name} ${package} ${name})
  endif()
  target_include_directories(lineage_dependencies SYSTEM INTERFACE ${${name}_INCLUDE})
  target_link_libraries(lineage_dependencies INTERFACE ${${name}_LIBRARY})

  # Its notice goes with the program. Homebrew keeps that above the header's real folder.
  get_filename_component(real ${${name}_INCLUDE}/${header} REALPATH)
  string(REGEX REPLACE "/include/.*" "" prefix ${real})
  file(GLOB notices /usr/share/doc/${package}/copyright ${prefix}/LICEN* ${prefix}/COPYING*)
  list(POP_FRONT notices notice)
  set(NOTICE_${name} ${notice} PARENT_SCOPE)
  set(LIBRARIES ${LIBRARIES} ${name} PARENT_SCOPE)
endfunction()

lineage_require(xxhash xxhash.h libxxhash-dev)
lineage_require(libyaml yaml.h libyaml-dev libyaml.a yaml)
lineage_require(yajl yajl/yajl_parse.h libyajl-dev libyajl_s.a yajl)
lineage_require(utf8proc utf8proc.h libutf8proc-dev libutf8proc.a utf8proc)
lineage_require(pcre2 pcre2.h libpcre2-dev libpcre2-8.a pcre2-8)
lineage_require(libmd sha2.h libmd-dev libmd.a md)
