// Marks the functions that kernels call, so that nvcc compiles them for the device too.
#pragma once

#ifdef __CUDACC__
#define ATENFUZZ_HOST_DEVICE __host__ __device__
// nvcc inlines nearly everything, which would compile a large function once for each of its uses.
#define ATENFUZZ_OUT_OF_LINE __host__ __device__ __attribute__((noinline))
#else
#define ATENFUZZ_HOST_DEVICE
#define ATENFUZZ_OUT_OF_LINE
#endif
