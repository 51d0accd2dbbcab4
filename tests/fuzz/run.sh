#!/usr/bin/env bash
# run.sh BUILD SECONDS [TARGET...]: runs fuzzers side by side. Corpora, logs and findings stay in BUILD/runs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1
seconds=$2
shift 2
[ $# -gt 0 ] || set -- json load fix sweep_keys mesh log migrate changes

# Each filled template with its thresholds, and the words of the field tables and of the logs.
seed() {
    local config thresholds
    mkdir -p "$build/runs/templates"
    for config in "$here"/../../configs/training/*/*_{single,distributed}.json; do
        thresholds=${config/mi3xx_/mi325x_}
        sed -e 's/ <changeme>//; /"gpu_name"/s/<changeme>/MI325X/; s/<changeme>/20/g; /"_.*comment"/d; s/^ *//' -e '$s/$/\f/' \
            "$config" | cat - "${thresholds%.json}_threshold.json" >"$build/runs/templates/$(basename "$config")"
    done
    for config in "$here"/../../configs/*/*_config.json; do
        sed -e '/"fw_dict"/s/"<changeme>"/{"RLC": "65"}/; s/<changeme>/20/g; /^ *"_/d; s/^ *//' \
            "$config" >"$build/runs/templates/$(basename "$config")"
    done
    {
        grep -rhoE 'FIELD\([A-Za-z0-9]*, \w*|FIELD_KEY\("\w*' "$here"/../../src --include='*.c' | sed 's/.*[ "]//; s/.*/"\\"&\\":"/'
        grep -hoE '"[A-Za-z0-9_{][-A-Za-z0-9_./{}]{1,40}"' "$here"/../../src/suites/{bring_up,rccl,ibperf,health,platform,preflight}/*.c
        grep -ho '"[A-Za-z{<][-A-Za-z0-9_ ./:(){}<>]\{2,60\}"' "$here"/../../src/{runs/read/texts,suites/*/{logs,models},config/placeholders}.c
    } | sort -u >"$build/runs/words"
}

fuzz() {
    local seeds=("$here/inputs/$1")
    case $1 in load | fix) seeds+=("$build/runs/templates") ;; esac
    mkdir -p "$build/runs/$1"
    if "$build/tests/fuzz/fuzz_$1" -max_total_time="$seconds" -print_funcs=0 -timeout=20 -max_len=12000 -dict="$build/runs/words" \
        -artifact_prefix="$build/runs/$1-" "$build/runs/$1" "${seeds[@]}" >"$build/runs/$1.log" 2>&1; then
        echo "$1: $(tail -n 1 "$build/runs/$1.log")"
    else
        echo "$1: FOUND SOMETHING; see $build/runs/$1.log, and keep its input in tests/fuzz/inputs/$1"
        return 1
    fi
}

seed
pids=()
for target; do
    fuzz "$target" &
    pids+=($!)
done
status=0
for pid in "${pids[@]}"; do
    wait "$pid" || status=1
done
exit $status
