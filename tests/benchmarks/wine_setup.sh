#!/bin/sh
# Lays out, for wine.py, a Windows Python with Chordwire's Windows wheels, and the Windows plugin.
#     sh tests/benchmarks/wine_setup.sh FOLDER
# It needs uv, micromamba, and Debian's wine, wine64, dpf-source and g++-mingw-w64-x86-64-posix.
set -eu
mkdir -p "$1"
folder=$(realpath "$1")
python=$folder/python
export WINEPREFIX="$folder/wine" WINEDEBUG=-all

if [ ! -d "$python" ]; then
    micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.12
    # Windows has one name for `lib` and `Lib`, and Wine 8 aborts in `_wmi`.
    rm -r "$python/lib" "$python/DLLs/_wmi.pyd"
    # Libraries that are written in Rust take random numbers from one that Wine 8 lacks.
    printf '%s\n' '#include <windows.h>' 'BOOLEAN NTAPI SystemFunction036(void*, ULONG);' \
        '__declspec(dllexport) BOOL WINAPI ProcessPrng(void* to, SIZE_T n) { return SystemFunction036(to, n); }' |
        x86_64-w64-mingw32-gcc -x c -shared -o "$python/bcryptprimitives.dll" -
    wineboot --init
    wine winecfg -v win10
fi

rm -rf "$folder/source"
mkdir "$folder/source"
git ls-files -z --cached --others --exclude-standard | tar --null -cf - -T - | tar -xf - -C "$folder/source"
uv build --quiet --wheel --out-dir "$folder/source/dist" "$folder/source"
uv pip install --quiet --no-config --target "$python/Lib/site-packages" --python-version 3.12 \
    --python-platform x86_64-pc-windows-msvc --only-binary :all: --reinstall-package chordwire \
    "$folder"/source/dist/*.whl

make -s -C plugin clap vst3 CC=x86_64-w64-mingw32-gcc CXX=x86_64-w64-mingw32-g++ \
    DPF_TARGET_DIR="$folder/plugin" DPF_BUILD_DIR="$folder/plugin-objects"
