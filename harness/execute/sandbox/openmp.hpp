// LLVM's OpenMP registers each process in a file of shared memory, and removes that only on a
// normal exit, which none of ours makes.
#pragma once

#include <sys/types.h>

namespace atenfuzz {

void remove_openmp_registration(pid_t process);

/// Removes this process's, and those of the user's processes that were killed.
void remove_stale_openmp_registrations();

}  // namespace atenfuzz
