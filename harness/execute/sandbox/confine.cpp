#include "harness/execute/sandbox/confine.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "harness/execute/sandbox/resource_limits.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

void lower_limit(decltype(RLIMIT_DATA) resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  checked(setrlimit(resource, &limit), "set a worker's limit");
}

}  // namespace

void confine(const Path& scratch, std::int64_t memory_mb) {
  require_memory(memory_mb);
  checked(chdir(scratch.c_str()), "enter a worker's scratch folder");
  const Descriptor null = open_file("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null.get(), stream);
  lower_limit(RLIMIT_CORE, 0);
  // Not RLIMIT_AS, which would also count libraries loaded later and CUDA's vast reservations.
  lower_limit(RLIMIT_DATA, data_bytes() + (static_cast<rlim_t>(memory_mb) << 20));
}

}  // namespace atenfuzz
