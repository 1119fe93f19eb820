#!/bin/sh
# Builds the hrx engine inside the locked build root, where these paths are the same on every host:
#   /src/engine         the engine, with llama.cpp and hrx-system in its third_party/
#   /opt/rocm-therock   the ROCm toolchain
#   /opt/1bit/engine    the build folder, which is also where the result lies on a box
#   /out                what goes into the image
#   $PRIVATE_KERNELS    the private kernels' checkout, if they are asked for
set -eu
umask 022
toolchain=/opt/rocm-therock
build=/opt/1bit/engine

# No maintainer script has run in this root, so make the few things that they would have.
mkdir -p /tmp/bin "$HOME"
ln -s /usr/bin/gcc /tmp/bin/cc
ln -s /usr/bin/g++ /tmp/bin/c++
ln -s /usr/bin/mawk /tmp/bin/awk
cat /usr/share/ca-certificates/mozilla/*.crt >/tmp/certificates.pem
export PATH="$PATH:/tmp/bin"
export SSL_CERT_FILE=/tmp/certificates.pem GIT_SSL_CAINFO=/tmp/certificates.pem PIP_CERT=/tmp/certificates.pem
cd /src/engine

compile() {
    set -- -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DONEBIT_HRX=ON "-DONEBIT_HRX_TOOLCHAIN=$toolchain" \
        "-DCMAKE_TLS_CAINFO=$SSL_CERT_FILE"
    if [ -n "${PRIVATE_KERNELS:-}" ]; then
        set -- "$@" "-DONEBIT_GPU_PRIVATE=$PRIVATE_KERNELS"
        # Through the environment, since llama.cpp is a CMake project of its own inside this one.
        hide="-ffile-prefix-map=$PRIVATE_KERNELS=."
        export CFLAGS="$hide" CXXFLAGS="$hide" HIPFLAGS="$hide" HIPCC_COMPILE_FLAGS_APPEND="$hide"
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
    for file in /out/1bit /out/hrx/llama/bin/*; do
        # A symbol table would name the private functions and their files.
        if [ -f "$file" ] && [ ! -L "$file" ] && readelf -h "$file" 2>/dev/null | grep -q X86-64; then
            strip --strip-unneeded "$file"
        fi
    done
}

case $1 in
toolchain) bash scripts/fetch-rocm-sdk.sh config/hrx-toolchain.config "$toolchain" ;;
compile) compile ;;
esac
