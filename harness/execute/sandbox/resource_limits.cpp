#include "harness/execute/sandbox/resource_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr rlim_t kMegabyte = 1 << 20;
constexpr rlim_t kHeadroom = 1024 * kMegabyte;

/// The columns of /proc/self/statm, counted from 1.
enum class Column : std::uint8_t { Mapped = 1, Data = 6 };

rlim_t bytes_in(Column column) {
  std::ifstream statm("/proc/self/statm");
  rlim_t pages = 0;
  for (int i = 0; i < static_cast<int>(column); ++i) statm >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

rlim_t limit_of(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

/// `advice` has room for what the process may yet grow by.
void require(rlim_t limit, rlim_t needed, rlim_t advice, char flag, const char* what) {
  if (limit >= needed) return;
  throw Error(
      "`ulimit -{0}` allows {1} kB of {2}, which is too little: calls would fail for want of it. "
      "Run with `ulimit -{0} {3}` or more",
      flag, limit / 1024, what, advice / 1024);
}

}  // namespace

std::uint64_t data_bytes() { return bytes_in(Column::Data); }

void require_address_space(std::int64_t mapped_mb) {
  const rlim_t limit = limit_of(RLIMIT_AS);
  if (limit == RLIM_INFINITY) return;
  const rlim_t needed = bytes_in(Column::Mapped) + (mapped_mb * kMegabyte);
  require(limit, needed, needed + kHeadroom, 'v', "address space");
}

void require_memory(std::int64_t memory_mb, std::int64_t mapped_mb) {
  require_address_space(memory_mb + mapped_mb);
  const rlim_t limit = limit_of(RLIMIT_DATA);
  if (limit == RLIM_INFINITY) return;
  const rlim_t needed = data_bytes() + (memory_mb * kMegabyte);
  require(limit, needed, needed + kHeadroom, 'd', "data");
}

void require_stack() {
  constexpr rlim_t kNeeded = 4 * kMegabyte;  // what OpenMP gives its own threads
  require(limit_of(RLIMIT_STACK), kNeeded, kNeeded, 's', "stack");
}

}  // namespace atenfuzz
