# llama-cpp-python forces this on, but loads none of it.
set(LLAMA_BUILD_COMMON OFF)

# An older GCC miscompiles the AMX kernels. rose would then have to do without the
# repacked weights as well, since llama.cpp has one switch for both.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU"
   AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 11
   AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13.3
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-mno-amx-int8>)
endif()
