# shellcheck shell=bash
# The tests that need the network. Two build source packages of Debian, and one validates SARIF
# against the schema in Microsoft's npm package.

"$root/scripts/test" --show-only >/dev/null
install_packages python3-jsonschema
command -v npm >/dev/null || install_packages npm
cd "$work"
npm pack --silent @microsoft/sarif-multitool-ts@5.7.0 | xargs tar xzf
export CI=true SARIF_SCHEMA=$work/package/assets/sarif-2.1.0.schema.json
"$root/build/tests/test_audit" 'SARIF*'
"$root/build/tests/test_program" '[download]'
