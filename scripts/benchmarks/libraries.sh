# shellcheck shell=bash
# What frame pointers cost zstd and Redis, with glibc.
# It builds glibc twice. CACHE=DIR keeps the builds. Arguments go to `flagcost run`.

# Without common flags, each project keeps its own optimisation, as it does in a distribution.
cat >"$work/stack.toml" <<END
[study.stack]
workloads = ["zstd:level=1", "redis"]
variants = ["baseline", "frame-pointers"]
END
"$flagcost" run "$work/stack.toml" --rebuild libc --max-time 60s \
  --cache "$cache" -o "$work/result.db" "$@"
