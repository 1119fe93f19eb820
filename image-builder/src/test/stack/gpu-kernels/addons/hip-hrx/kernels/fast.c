// This file stands for the engine's notices.
const char *ggml_hrx_hip_addon_file = __FILE__;

static int the_secret_of_the_fast_kernel(int tile) { return tile * 64; }

int ggml_hrx_hip_addon_register(void) { return the_secret_of_the_fast_kernel(2); }
