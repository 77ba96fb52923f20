#!/bin/sh
# Installs the last commit as a wheel and from a git URL, and runs each outside the checkout.
#     sh tests/benchmarks/installs.sh [PYTHON...]      (by default 3.11 and 3.12; needs uv)
set -eu
source=$(git rev-parse --show-toplevel)
commit=$(git rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$source" clone
uv build --quiet --wheel --out-dir . clone
rm -rf clone
[ $# -gt 0 ] || set -- 3.11 3.12

for python in "$@"; do
    for package in "$scratch"/*.whl "git+file://$source@$commit"; do
        rm -rf venv demo
        uv venv --quiet --python "$python" venv
        uv pip install --quiet --python venv "$package"
        venv/bin/chordwire demo --no-sound -o demo >/dev/null
        venv/bin/chordwire transcribe demo/demo.wav -o demo/again.mid
        echo "$(venv/bin/python --version) from $package: passed"
    done
done
