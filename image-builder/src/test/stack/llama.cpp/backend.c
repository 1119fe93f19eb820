const char ggml_hrx_code[] = "hipv4-amdgcn-amd-amdhsa--gfx1151";

// As in the real back end, the add-on's symbol is named here whether or not it is compiled in.
int ggml_hrx_hip_addon_register(void) __attribute__((weak));

int ggml_hrx_init(void) { return ggml_hrx_hip_addon_register ? ggml_hrx_hip_addon_register() : 0; }
