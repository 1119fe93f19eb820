#!/bin/sh
# Stands for the toolchain's download: an HSA runtime that needs a library beside it, and one that nothing needs.
set -eu
mkdir -p "$2/lib" "$2/share/doc/hsa-runtime64"
echo 'This file stands for the licence of the runtime.' >"$2/share/doc/hsa-runtime64/LICENSE.md"
cd "$2/lib"
echo 'int numa(void) { return 0; }' | gcc -x c - -shared -o librocm_sysdeps_numa.so.1
echo 'int blas(void) { return 0; }' | gcc -x c - -shared -o librocblas.so.5
echo 'int numa(void); int hsa_init(void) { return numa(); }' |
    gcc -x c - -shared -o libhsa-runtime64.so.1.18 -L. -l:librocm_sysdeps_numa.so.1
ln -s libhsa-runtime64.so.1.18 libhsa-runtime64.so.1
