# shellcheck shell=bash
# Scores the checks for the stack protector, stack clash and FORTIFY against what compilers really
# did to programs from Debian, beside checksec and hardening-check. Fails if a target is missed.
# Usage: [WORK=DIR] scripts/bench heuristics [--tuning] [--releases]
# --releases scores the levels of FORTIFY, `diff` and baselines instead, in a few minutes.
# The first run builds for about half an hour, and keeps its files in WORK (default: build/heuristics).

install_packages python3 checksec devscripts lld-19 mold g++-aarch64-linux-gnu
PYTHONDONTWRITEBYTECODE=1 python3 "$root/scripts/benchmarks/heuristics" --flagcost "$flagcost" \
  --work "${WORK:-$root/build/heuristics}" "$@"
