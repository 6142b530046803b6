# shellcheck shell=bash
# Compiles every source file by itself. The presets compile each folder as one unit, which hides a
# missing #include as long as a neighbouring file has it.

install_packages "${run_packages[@]}" "$catch2_package" jq

configure_without_unity "$work"

# Nearly every file gets these library headers from support/, and parsing them takes half the time.
printf '#include <%s>\n' algorithm filesystem functional ranges fmt/core.h >"$work/common.hpp"
c++ -std=c++20 -DFMT_SHARED "$work/common.hpp"

jq -j --arg common "$work/common.hpp" '.[]
  | (if .file | endswith(".cpp") then "-include \($common | @sh)" else "" end) as $precompiled
  | "cd \(.directory | @sh) && \(.command) -O0 -fsyntax-only \($precompiled)\u0000"' \
  "$work/compile_commands.json" | xargs -0 -n 1 -P "$(nproc)" sh -c
echo "$(jq length "$work/compile_commands.json") source files compile alone"
