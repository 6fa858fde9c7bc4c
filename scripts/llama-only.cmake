# llama-cpp-python forces this on, but loads none of it.
set(LLAMA_BUILD_COMMON OFF)
