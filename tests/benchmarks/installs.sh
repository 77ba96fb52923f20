#!/bin/sh
# Installs the last commit as a wheel and from a git URL, and runs each outside the checkout.
#     sh tests/benchmarks/installs.sh [PYTHON...]      (by default 3.11 to 3.14; needs uv)
set -eu
source=$(git rev-parse --show-toplevel)
commit=$(git rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$source" clone
uv build --quiet --wheel --out-dir . clone
rm -rf clone
[ $# -gt 0 ] || set -- 3.11 3.12 3.13 3.14

for python in "$@"; do
    for package in "$scratch"/*.whl "git+file://$source@$commit"; do
        rm -rf tools bin demo
        UV_TOOL_DIR=$scratch/tools UV_TOOL_BIN_DIR=$scratch/bin \
            uv tool install --quiet --python "$python" "$package"
        bin/chordwire demo --no-sound -o demo >/dev/null
        bin/chordwire transcribe demo/demo.wav -o demo/again.mid
        echo "$(tools/chordwire/bin/python --version) from $package: passed"
    done
done
