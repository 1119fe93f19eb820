# Its libraries stay where they are built, far from llama.cpp's bin folder.
cmake_minimum_required(VERSION 3.24)
project(hrx C)

add_library(loomc SHARED loomc.c)
add_library(hrx SHARED hrx.c)
target_link_libraries(hrx PRIVATE loomc)
set_target_properties(loomc PROPERTIES VERSION 0.1.0 SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY loom/binding/c)
set_target_properties(hrx PROPERTIES VERSION 0.1.0 SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY libhrx/src/libhrx)
