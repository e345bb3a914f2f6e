// Chooses the backend. Everything under ops/ is compiled once for each, into a namespace of its
// own, where `Device` is that backend's.
#pragma once

#ifdef __CUDACC__
#include "reference_impl/cuda/device.cuh"
#define ATENFUZZ_BACKEND cuda
#else
#include "reference_impl/cpu/device.hpp"
#define ATENFUZZ_BACKEND cpu
#endif

/// Begins a lambda that runs on the backend. It copies what it uses, which must be trivially
/// copyable and must not point to host memory: views, elements and plain numbers.
#define ATENFUZZ_KERNEL [=] ATENFUZZ_HOST_DEVICE
