# llama.cpp is a project of its own, compiled by the toolchain. No other setting of this project reaches it.
include(ExternalProject)

file(GLOB_RECURSE runtime "${ONEBIT_HRX_TOOLCHAIN}/*/libhsa-runtime64.so.1")
if(NOT runtime)
  message(FATAL_ERROR "the toolchain has no HSA runtime")
endif()
if(ONEBIT_GPU_PRIVATE)
  set(addon "-DGGML_HRX_HIP_ADDON_DIR=${ONEBIT_GPU_PRIVATE}/addons/hip-hrx")
endif()

ExternalProject_Add(llama_hrx
  SOURCE_DIR "${CMAKE_SOURCE_DIR}/third_party/llama.cpp"
  BINARY_DIR "${CMAKE_BINARY_DIR}/hrx/llama"
  CMAKE_ARGS "-DCMAKE_C_COMPILER=${ONEBIT_HRX_TOOLCHAIN}/bin/amdclang"
    "-DHRX_SOURCE_DIR=${CMAKE_SOURCE_DIR}/third_party/hrx-system" ${addon}
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target llama-server
  INSTALL_COMMAND "")
