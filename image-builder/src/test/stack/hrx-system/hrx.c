#include <dlfcn.h>
#include <stdlib.h>

int loomc_ready(void);

int hrx_version(void) { return 1; }

// The runtime is the one that the variable names, or else the first on the library path.
int hrx_gpus(void) {
    const char *named = getenv("IREE_HAL_AMDGPU_LIBHSA_PATH");
    void *runtime = named ? dlopen(named, RTLD_NOW) : NULL;
    if (!runtime) runtime = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
    return runtime && loomc_ready() ? ((int (*)(void))dlsym(runtime, "hsa_gpus"))() : 0;
}
