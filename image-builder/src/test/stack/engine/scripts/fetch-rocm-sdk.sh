#!/bin/sh
# Stands for the download of TheRock's SDK, and leaves it as pip does: a Python venv whose compiler is still packed.
set -eu
python3 -m venv --without-pip "$2"
site=$(echo "$2"/lib/python3*/site-packages)
core=$site/_rocm_sdk_core
mkdir -p "$core/lib/rocm_sysdeps/lib" "$core/lib/llvm/lib" "$core/lib/llvm/lib-debug" "$core/share/doc/hsa-runtime64" \
    "$site/rocm_sdk_devel" "$site/rocm-1.dist-info"
echo 'This file stands for the licence of the runtime.' >"$core/share/doc/hsa-runtime64/LICENSE.md"
# pip builds this package's wheel itself, so its record differs from run to run.
date +%s%N >"$site/rocm-1.dist-info/RECORD"

library() {
    file=$1
    shift
    gcc -x c - -shared -fPIC -o "$core/lib/$file" "$@"
}
echo 'int numa(void) { return 0; }' | library rocm_sysdeps/lib/librocm_sysdeps_numa.so.1
echo 'int omp_threads(void) { return 1; }' | library llvm/lib/libomp.so
echo 'int omp_debug;' | library llvm/lib-debug/libomp.so
echo 'int needed_by_nothing;' | library librocblas.so.5
# Another build of a library that the engine builds too.
echo 'int hrx_of_the_sdk;' | library libhrx.so.0
library libhsa-runtime64.so.1 -L"$core/lib/rocm_sysdeps/lib" -l:librocm_sysdeps_numa.so.1 <<'C'
#include <stdlib.h>
#include <unistd.h>
int numa(void);
int hsa_gpus(void) {
    const char *visible = getenv("ROCR_VISIBLE_DEVICES");
    return numa() + (access("/dev/kfd", F_OK) == 0 && (!visible || atoi(visible) == 0));
}
C

packed=$(mktemp -d)
mkdir "$packed/_rocm_sdk_devel"
cat >"$packed/_rocm_sdk_devel/amdclang" <<'SH'
#!/bin/sh
libraries=${0%/*}/../_rocm_sdk_core/lib/llvm/lib
# ccache adds this flag for any compiler that is named clang.
for word; do
    shift
    [ "$word" = -fcolor-diagnostics ] || set -- "$@" "$word"
done
exec gcc "$@" -L"$libraries" -Wl,-rpath,"$libraries"
SH
chmod +x "$packed/_rocm_sdk_devel/amdclang"
tar -C "$packed" -cf "$site/rocm_sdk_devel/_devel.tar" _rocm_sdk_devel

# Like the real launcher, it names its interpreter by an absolute path and unpacks the compiler at its first call.
cat >"$2/bin/amdclang" <<PYTHON
#!$2/bin/python3
import os, sys
site = next(path for path in sys.path if path.endswith("site-packages"))
packed = site + "/rocm_sdk_devel/_devel.tar"
if os.path.exists(packed):
    import tarfile
    tarfile.open(packed).extractall(site)
    os.unlink(packed)
compiler = site + "/_rocm_sdk_devel/amdclang"
os.execv(compiler, [compiler] + sys.argv[1:])
PYTHON
chmod +x "$2/bin/amdclang"
