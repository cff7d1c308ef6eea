function(lineage_missing what debian homebrew)
  message(FATAL_ERROR "${what} is missing. On Debian or Ubuntu: apt-get install ${debian}\n"
                      "On macOS: brew install ${homebrew}")
endfunction()

# The check runs before project(), whose own complaint about a missing compiler names no remedy.
if(NOT CMAKE_C_COMPILER AND NOT CMAKE_TOOLCHAIN_FILE AND NOT DEFINED ENV{CC})
  find_program(ANY_C_COMPILER NAMES cc gcc clang)
  if(NOT ANY_C_COMPILER)
    lineage_missing("A C compiler" "gcc libc6-dev" llvm)
  endif()
endif()
