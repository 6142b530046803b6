# shellcheck shell=sh
# For input steps: generate.sh KIND SIZE writes the same made-up data each time to standard output.
# It is audio (seconds of WAV), video (frames of Y4M), picture (pixels a side of PPM) or text (MiB).
set -e
code=$(dirname "$0")/../../workloads
cc -O2 -I "$code" "$code"/common/*.c "$code"/generator/*.c -o generator
./generator --seed 1 --kind "$1" --scale "$2"
rm generator
