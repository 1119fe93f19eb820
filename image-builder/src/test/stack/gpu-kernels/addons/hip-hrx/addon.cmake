target_sources(ggml-hrx PRIVATE "${GGML_HRX_HIP_ADDON_DIR}/kernels/fast.c")
