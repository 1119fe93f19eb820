#!/bin/sh
# Builds the hrx engine inside the locked build root, where these paths are the same on every host:
#   /src/engine         the engine, with llama.cpp and hrx-system in its third_party/
#   /opt/rocm-therock   the ROCm toolchain
#   /opt/1bit/engine    the build folder, which is also where the result lies on a box
#   /ccache             the objects of earlier builds with the same compilers
#   /out                what goes into the image
#   $PRIVATE_KERNELS    the private kernels' checkout, if they are asked for
set -eu
umask 022
toolchain=/opt/rocm-therock
build=/opt/1bit/engine

# This root has no locales, and no maintainer script has run in it, so make the few things that they would have.
mkdir -p /tmp/bin "$HOME"
ln -s /usr/bin/gcc /tmp/bin/cc
ln -s /usr/bin/g++ /tmp/bin/c++
ln -s /usr/bin/mawk /tmp/bin/awk
export LC_ALL=C PATH="$PATH:/tmp/bin"
# pip would keep a second copy of the toolchain's gigabytes.
export PIP_NO_CACHE_DIR=1
cd /src/engine

fetch_toolchain() {
    bash scripts/fetch-rocm-sdk.sh config/hrx-toolchain.config "$toolchain"
    # The compiler unpacks itself at its first call, and after this step the toolchain is read-only.
    "$toolchain/bin/amdclang" --version
}

# Copies the libraries that a file needs from wherever the build left them, as it does libhrx and libloomc.
gather_libraries() {
    for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]$/\1/p'); do
        found=$(awk -F / -v name="$name" '$NF == name { print; exit }' /tmp/libraries)
        if [ -n "$found" ] && [ ! -e "/out/hrx/llama/bin/$name" ]; then
            cp -L "$found" /out/hrx/llama/bin/
            gather_libraries "$found"
        fi
    done
}

is_host_code() {
    [ -f "$1" ] && [ ! -L "$1" ] && readelf -h "$1" 2>/dev/null | grep -q X86-64
}

# What decides which headers exist: the names of all files, and the build scripts that generate or fetch more.
header_search_inputs() {
    find /src /usr/include /usr/lib/gcc | sort
    find /src -type f \( -name CMakeLists.txt -o -name '*.cmake' \) -print0 | sort -z | xargs -0 cat
}

compile() {
    if ! "$toolchain/bin/amdclang" --version; then
        echo "The toolchain's bin/amdclang does not run. A venv needs $(python3 -V), and one run of rocm-sdk init."
        exit 1
    fi
    # llama.cpp and hrx-system are CMake projects of their own inside the engine's, and only this file reaches them all.
    export CMAKE_TOOLCHAIN_FILE=/tmp/settings.cmake
    cat >"$CMAKE_TOOLCHAIN_FILE" <<'CMAKE'
# llama.cpp would embed the newest version of its web page, which no pin covers.
set(LLAMA_BUILD_UI OFF CACHE BOOL "")
set(LLAMA_USE_PREBUILT_UI OFF CACHE BOOL "")
CMAKE
    set -- -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DONEBIT_HRX=ON "-DONEBIT_HRX_TOOLCHAIN=$toolchain"
    if [ -n "${PRIVATE_KERNELS:-}" ]; then
        set -- "$@" "-DONEBIT_GPU_PRIVATE=$PRIVATE_KERNELS"
        hide="-ffile-prefix-map=$PRIVATE_KERNELS=."
        export CFLAGS="$hide" CXXFLAGS="$hide" HIPFLAGS="$hide" HIPCC_COMPILE_FLAGS_APPEND="$hide"
    fi
    if command -v ccache >/dev/null; then
        # ccache's direct mode would miss a new header that hides an older one of the same name. It hashes this
        # variable, which C and C++ ignore, so after such a change it runs the preprocessor and compares that output.
        OBJC_INCLUDE_PATH=/$(header_search_inputs | sha256sum | cut -c 1-64)
        export OBJC_INCLUDE_PATH CCACHE_DIR=/ccache CCACHE_COMPILERCHECK=content CCACHE_TEMPDIR=/tmp/ccache
        export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
    fi
    export CMAKE_BUILD_PARALLEL_LEVEL="$JOBS"
    cmake "$@"
    cmake --build "$build" --target onebit
    # The hardware gate's other tools come with that target. Without this one, the gate says that it is missing.
    cmake --build "$build/hrx/llama" --target test-backend-ops >/tmp/gate-tools.log 2>&1 ||
        echo "test-backend-ops was not built; the gate needs it among the tools of its settings."

    cd "$build"
    cp -a --parents 1bit hrx/llama/bin /out
    if [ -d npu/kernels ]; then
        cp -a --parents npu/kernels /out
    fi
    find "$build" -name '*.so*' -xtype f | sort >/tmp/libraries
    for file in /out/1bit /out/hrx/llama/bin/*; do
        if is_host_code "$file"; then gather_libraries "$file"; fi
    done
    for file in /out/1bit /out/hrx/llama/bin/*; do
        # A symbol table would name the private functions and their files.
        if is_host_code "$file"; then strip --strip-unneeded "$file"; fi
    done
}

case $1 in
toolchain) fetch_toolchain ;;
compile) compile ;;
esac
