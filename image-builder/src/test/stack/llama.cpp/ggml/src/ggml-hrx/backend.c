#include <stdio.h>
#include <stdlib.h>

const char ggml_hrx_code[] = "hipv4-amdgcn-amd-amdhsa--gfx1151";

int hrx_gpus(void);
int omp_threads(void);
// As in the real back end, the add-on's symbol is named here whether or not it is compiled in.
int ggml_hrx_hip_addon_register(void) __attribute__((weak));

// Runs at every start, whichever device is asked for. Returns the number of GPUs that it opened.
int ggml_hrx_init(void) { return omp_threads() * hrx_gpus(); }

// Without the add-on's kernels, some of a graph's nodes fall to the CPU.
void ggml_hrx_place(void) {
    const char *strict = getenv("GGML_HRX_STRICT");
    if (!ggml_hrx_hip_addon_register && strict && atoi(strict)) {
        fputs("GGML_HRX_STRICT=1: a node is not placed on HRX\n", stderr);
        abort();
    }
}
