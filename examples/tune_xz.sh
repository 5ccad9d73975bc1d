#!/bin/sh
# Tune xz as it is, with no wrapper: Quantiler times it, and reads the ratio from what it prints.
# Usage: sh examples/tune_xz.sh FILE [TRIALS]
set -eu
file=${1:?give a file to compress}

# Results hold for one file, so its checksum names the study. LC_ALL keeps the decimal point.
LC_ALL=C exec quantiler run "$(dirname "$0")/xz.yaml" --name "xz-$(cksum < "$file" | cut -d ' ' -f 1)" \
    --trials "${2:-40}" --measure time --repeats 3 --warmup 1 --pattern 'ratio== ([0-9.]+)' \
    -- xz --verbose --stdout --threads=1 \
    '--lzma2=mode={mode},mf={mf},dict={dict},nice={nice},lc={lc},lp={lp},pb={pb}' -- "$file"
