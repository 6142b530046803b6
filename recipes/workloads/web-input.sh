# shellcheck shell=sh
# The input step of the web servers: their client, and the 4 KiB page that it asks for.
set -e
here=$(dirname "$0")
code=$here/../../workloads
cc -O2 -I "$code" "$code"/common/*.c "$code"/http-client/*.c -o client
sh "$here/generate.sh" text 1 >long
head -c 4096 long >page
rm long
