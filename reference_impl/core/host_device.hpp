// Marks the functions that kernels call, so that nvcc compiles them for the device too.
#pragma once

#ifdef __CUDACC__
#define ATENFUZZ_HOST_DEVICE __host__ __device__
#else
#define ATENFUZZ_HOST_DEVICE
#endif
