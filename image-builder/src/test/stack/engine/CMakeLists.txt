# A stand-in for the 1bit engine, with its options, its target and its layout.
cmake_minimum_required(VERSION 3.24)
project(onebit C)

if(NOT ONEBIT_HRX OR NOT EXISTS "${ONEBIT_HRX_TOOLCHAIN}/lib/libhsa-runtime64.so.1")
  message(FATAL_ERROR "this needs ONEBIT_HRX and a toolchain")
endif()
if(ONEBIT_GPU_PRIVATE)
  set(GGML_HRX_HIP_ADDON_DIR "${ONEBIT_GPU_PRIVATE}/addons/hip-hrx")
endif()
set(HRX_SOURCE_DIR "${CMAKE_SOURCE_DIR}/third_party/hrx-system")
include(config/downloads.cmake OPTIONAL)

add_subdirectory(third_party/llama.cpp hrx/llama)
add_executable(onebit serve.c)
set_target_properties(onebit PROPERTIES OUTPUT_NAME 1bit)
add_dependencies(onebit llama-server)
