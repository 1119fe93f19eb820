cmake_minimum_required(VERSION 3.24)
project(llama C)

option(LLAMA_USE_PREBUILT_UI "Download the web page" ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
add_subdirectory(ggml/src/ggml-hrx)
include(addon-hook.cmake)

# As the real build does, this takes the newest web page if it can be had, and goes on without one otherwise.
include(page-address.cmake OPTIONAL)
if(LLAMA_USE_PREBUILT_UI AND PAGE_ADDRESS)
  file(DOWNLOAD "${PAGE_ADDRESS}latest" "${CMAKE_BINARY_DIR}/page" STATUS ignored)
endif()

add_executable(llama-server server.c)
target_link_libraries(llama-server ggml-hrx)
