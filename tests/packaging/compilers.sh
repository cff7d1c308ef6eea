#!/usr/bin/env bash
# Compiles every source with warnings as errors. Takes the compiler's command.
set -euo pipefail

# Only the libraries' headers come from this system, so the compiler's own C library serves.
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
for header in xxhash.h yaml.h yajl utf8proc.h pcre2.h sha2.h md5.h; do
    ln -s "/usr/include/$header" "$folder"
done
compile=("$@" -std=c11 -D_GNU_SOURCE '-DLINEAGE_VERSION="0"' -Iinclude -Isrc -I. -Ibuild/generated
    -isystem "$folder" -Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Werror -c -o "$folder/out.o")

find src grammar -name '*.c' -print0 | xargs -0 -n 1 "${compile[@]}" -O0
# Some warnings come only from the optimiser, and new ones tend to meet what re2c and lemon write.
find build/generated -name '*.c' -print0 |
    xargs -0 -n 1 "${compile[@]}" -O2 -Wno-unused-parameter -Wno-unused-variable -Wno-unused-value
