# A stand-in for the 1bit engine, with its options, its target and its layout.
cmake_minimum_required(VERSION 3.24)
project(onebit C)

if(NOT ONEBIT_HRX)
  message(FATAL_ERROR "this needs ONEBIT_HRX")
endif()
include(config/downloads.cmake OPTIONAL)
include(cmake/hrx.cmake)

# The engine serves only the architectures that its own copy of the registry lists.
file(READ registry/architectures.json registry)
string(JSON known GET "${registry}" gguf_architectures hrx)
string(REGEX REPLACE "[][]" "" known "${known}")
file(WRITE "${CMAKE_BINARY_DIR}/known.inc" "${known}")

add_executable(onebit serve.c)
target_include_directories(onebit PRIVATE "${CMAKE_BINARY_DIR}")
set_target_properties(onebit PROPERTIES OUTPUT_NAME 1bit)
add_dependencies(onebit llama_hrx)
