#!/usr/bin/env bash
# run.sh BUILD SECONDS [TARGET]...: fuzzes the targets side by side, by default all of them.
# What they learn is kept in BUILD/TARGET/corpus, and what they find in BUILD/TARGET/findings.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(cd "$1" && pwd) seconds=$2
shift 2
[ $# != 0 ] || set -- sql sqlmesh csv snapshot manifest dbt template

dictionary() {
    cat "$here/dictionary"
    sed -n 's/{[^}]*}//g; /^[A-Z#]/!p' "$here"/../../grammar/words/*.txt | tr ',' '\n' |
        sed -n 's/^ *\([a-z][a-z_ (]\{0,40\}\)$/" \1 "/p' | sort -u
    # The filters, tests, methods and functions that templates can call.
    sed -n 's/^ *{\("[a-z_0-9]*"\), ".*/\1/p' "$here"/../../src/{template,project/dbt}/*.c | sort -u
}

# seed_from_cases FOLDER FILE...: the input of each text case becomes a seed.
seed_from_cases() {
    awk -v folder="$1" '
        /^(===|---$)/ { close(seed); seed = /^===/ ? folder "/case-" ++count : ""; next }
        FNR == 1 { seed = "" }
        seed { sub(/^-- file:/, ">>>"); print > seed }' "${@:2}"
}

# seed_from_changes FOLDER FILE...: the same for cases whose lines are `- name = query`.
seed_from_changes() {
    awk -v folder="$1" '
        /^(===|---$)/ { close(seed); seed = /^===/ ? folder "/change-" ++count : "" }
        /^===/ { print "-- " (sub(/.*\| /, "") ? $1 : "duckdb") > seed; next }
        FNR == 1 { seed = "" }
        seed {
            before = /^- / ? "[-" : /^\+ / ? "{+" : ""
            after = /^- / ? "-]" : /^\+ / ? "+}" : ""
            sub(/^[-+] /, "")
            if (/^(view )?[a-z0-9_.]+ = /) sub(/ = /, " AS ")
            if (!sub(/^view /, "CREATE VIEW ") && /^[a-z0-9_.]+( AS |\()/) $0 = "CREATE TABLE " $0
            print before $0 ";" after > seed
        }' "${@:2}"
}

# seed_from_dbt_cases FOLDER FILE...: the same where `>>> name query` is short for a model.
seed_from_dbt_cases() {
    seed_from_cases "$@"
    sed -Ei '/^~~~$/,$d; s,^>>> ([a-z_0-9]+)( |$),>>> models/\1.sql ,; s/^(>>> [^ ]+) /\1\n/' "$1"/case-*
    sed -Ei 's/range\([0-9]{3,}/range(3/g' "$1"/case-* # a case about a limit takes seconds
}

fuzz() {
    local folder=$build/$1 cases=$here/../corpus
    mkdir -p "$folder/corpus" "$folder/findings"
    case $1 in
    sql)
        seed_from_cases "$folder/corpus" "$cases"/{parse,plain}/*.txt
        seed_from_changes "$folder/corpus" "$cases"/changes/*.txt
        ;;
    sqlmesh) seed_from_cases "$folder/corpus" "$cases"/sqlmesh_models/*.txt ;;
    dbt) seed_from_dbt_cases "$folder/corpus" "$cases"/dbt_{models,verdicts}/*.txt ;;
    template) seed_from_cases "$folder/corpus" "$cases"/templates/*.txt ;;
    esac
    local TIMEFORMAT="$1: %0R s by the clock, %0U s + %0S s of CPU"
    time FUZZ_TARGET=$1 "$build/tests/fuzz/fuzzer" "$folder/corpus" "$here/inputs/$1" \
        -dict="$build/dictionary" -artifact_prefix="$folder/findings/" -max_total_time="$seconds" \
        -entropic=0 -print_funcs=0 -max_len=4096 -timeout=60 -rss_limit_mb=2048 -print_final_stats=1 >"$folder/log" 2>&1 ||
        { tail -n 60 "$folder/log" && return 1; }
    sed -n "s/^#\([0-9]*\).DONE *cov: \([0-9]*\).*/$1: \1 inputs, \2 edges, no finding/p" "$folder/log"
}

dictionary >"$build/dictionary"
[ -n "${TMPDIR:-}" ] || [ ! -w /dev/shm ] || export TMPDIR=/dev/shm
runs=() status=0
for target; do
    fuzz "$target" &
    runs+=($!)
done
for run in "${runs[@]}"; do
    wait "$run" || status=1
done
exit "$status"
