include(ExternalProject)

set(built "${CMAKE_CURRENT_BINARY_DIR}/hrx/src/ggml-hrx-deps-build")
ExternalProject_Add(ggml-hrx-deps
  SOURCE_DIR "${HRX_SOURCE_DIR}"
  PREFIX "${CMAKE_CURRENT_BINARY_DIR}/hrx"
  CMAKE_ARGS "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
  BUILD_BYPRODUCTS "${built}/libhrx/src/libhrx/libhrx.so"
  INSTALL_COMMAND "")

add_library(ggml-hrx SHARED backend.c)
set_target_properties(ggml-hrx PROPERTIES VERSION 0.1.0 SOVERSION 0)
# The toolchain's compiler links its own OpenMP runtime.
target_link_libraries(ggml-hrx PRIVATE "${built}/libhrx/src/libhrx/libhrx.so" omp)
