# shellcheck shell=bash
# Time and memory of every command in each of its formats, on a small and on a large input. Commands
# that measure get fixed rounds and cached builds, so that their own time shows.

install_packages libllvm19 libclang-cpp19 cmake
cd "$work"
library=/usr/lib/x86_64-linux-gnu

# row LABEL SMALL [LARGE]: the last two are flagcost's arguments, as a shell reads them.
row() {
  local cells=() arguments best memory
  for arguments in "${@:2}"; do
    read -r best memory < <(best_of_three sh -c \
      "rm -f out.db out.toml; '$flagcost' $arguments 2>log || [ \$? = 1 ] || cp log failure")
    if [[ -f failure ]]; then
      cat failure >&2
      exit 1
    fi
    cells+=("$best s, $memory MB")
  done
  echo "| $1 | ${cells[0]} | ${cells[1]:-} |"
}

mkdir small
cp "$root/workloads/calibration/calibration.c" small
printf 'CFLAGS = -O2\ncalibration:\n' >small/Makefile
small="--cache $cache --src small --build make"
leveldb="--cache $cache -w leveldb"
measure --src small --build make --run ./calibration -v baseline -v stack-all --runs 10 >/dev/null
mv result.db small.db
measure -w leveldb -v baseline -v retpoline --runs 10 >/dev/null
mv result.db leveldb.db
write_number_study 20 500
measure numbers.toml --runs 10 --method alternate >/dev/null
mv result.db large.db
for size in small large; do "$flagcost" report $size.db --format pts >$size.xml; done

echo '| Command | Small | Large |'
echo '|---|--:|--:|'
row list list
row doctor doctor
row cache "cache --cache $cache"
row init "init small --cache $cache -o out.toml"
row run "run $small --run ./calibration -v baseline -v stack-all --runs 10 -o out.db" \
  "run $leveldb -v baseline -v retpoline --runs 10 -o out.db"
row test "test $small --test-command ./calibration -v openssf -o out.db" \
  "test --cache $cache --deb cjson --install -v openssf -o out.db"
row explain 'explain small.db -v stack-all --no-store --max-time 1s' \
  'explain leveldb.db -v retpoline --no-store --max-time 1s'
row tune "tune $small --run ./calibration -v stack-all --try hidden --max-time 5s -o out.db"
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
