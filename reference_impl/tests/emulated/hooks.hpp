// For a loaded library that plays PyTorch's side of the emulated GPU. The program exports these, so
// `dlsym(RTLD_DEFAULT, name)` finds them. A result is null for success, or else CUDA's message.
#pragma once

extern "C" {

/// As `cudaGetDeviceCount`: it makes no context, but a process forked afterwards cannot use CUDA.
const char* atenfuzz_emulated_initialize();

/// As `cudaDeviceSynchronize`: it makes the context if there is none, and reports a dead one.
const char* atenfuzz_emulated_synchronize();

/// As a kernel's fault: from now on, every call of this process that needs the context fails. The
/// error is CUDA's code: 700 for an illegal address, 710 for an assert, 716 for a misaligned one.
void atenfuzz_emulated_kill_context(int error);
}
