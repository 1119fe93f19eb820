if(GGML_HRX_HIP_ADDON_DIR)
  include("${GGML_HRX_HIP_ADDON_DIR}/addon.cmake")
endif()
