# shellcheck shell=bash
# Time and memory of every command in each of its formats, on a small and on a large input. Commands
# that measure get fixed rounds and cached builds, so that their own time shows.

install_packages libllvm19 libclang-cpp19
cd "$work"
library=/usr/lib/x86_64-linux-gnu

# row LABEL SMALL LARGE: each is a command line without the program's name, or empty.
row() {
  local cells=() arguments best memory
  for arguments in "$2" "$3"; do
    # shellcheck disable=SC2016 # $0 is the inner shell's
    read -r best memory < <(best_of_three sh -c 'rm -f out.db out.toml; "$0" '"$arguments"'; [ $? != 2 ] || touch refused' "$flagcost")
    [[ -n $arguments ]] || best=
    cells+=("${best:+$best s, $memory MB}")
    rm refused 2>/dev/null && [[ -n $arguments ]] && cells[-1]=REFUSED
  done
  printf '| `%s` | %s | %s |\n' "$1" "${cells[@]}"
}

mkdir small
cp "$root/workloads/calibration/calibration.c" small
printf 'calibration: CFLAGS = -O2\ncalibration:\n' >small/Makefile
small="--cache $cache --src small --build make"
large="--cache $cache --deb libyaml"
variants='-v baseline -v stack-all'
for size in small large; do
  run=./calibration
  [[ $size == small ]] || run='run-parser "$BUILD"/source/examples/*.yaml | wc -l'
  declare "run_$size=run ${!size} --run '$run' $variants --runs 10 -o out.db"
done
eval "\"\$flagcost\" $run_small 2>log >/dev/null && mv out.db small.db" || cat log
write_number_study 20 500
measure numbers.toml --runs 10 --method alternate >/dev/null
mv result.db large.db
"$flagcost" report large.db --format pts >large.xml
"$flagcost" report small.db --format pts >small.xml

echo '| Command | Small | Large |'
echo '|---|--:|--:|'
for command in --version list doctor "cache --cache $cache"; do row "${command%% --cache*}" "$command" ''; done
row init "init small --cache $cache -o out.toml" ''
row run "$run_small" "$run_large"
row test "test $small --test-command ./calibration -v openssf -o out.db" "test $large -v openssf -o out.db"
row explain "explain small.db -v stack-all --no-store --max-time 1s" ''
row tune "tune $small --run ./calibration -v stack-all --try hidden --max-time 5s -o out.db" ''
row merge 'merge small.db -o out.db' 'merge large.db -o out.db'
for format in table brief markdown html svg json csv pts; do
  row "report --format $format" "report small.db --format $format" "report large.db --format $format"
done
row 'report composite.xml' 'report small.xml' 'report large.xml'
for format in table markdown html json sarif; do
  row "audit --format $format" "audit /usr/bin/gzip --format $format" "audit $library/libclang-cpp.so.19.1 --format $format"
  row "diff --format $format" "diff /usr/bin/gzip /usr/bin/sed --format $format" \
    "diff $library/libclang-cpp.so.19.1 $library/libLLVM.so.19.1 --format $format"
done
