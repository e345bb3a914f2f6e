#include "harness/execute/sandbox/openmp.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

namespace atenfuzz {
namespace {

constexpr std::string_view kRegistration = "__KMP_REGISTERED_LIB_";

}  // namespace

void remove_openmp_registration(pid_t process) {
  shm_unlink(fmt::format("/{}{}_{}", kRegistration, process, getuid()).c_str());
}

void remove_stale_openmp_registrations() {
  std::error_code no_such_folder;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/shm", no_such_folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kRegistration)) continue;
    const pid_t process = std::atoi(&name[kRegistration.size()]);
    if (process == getpid() || kill(process, 0) != 0) remove_openmp_registration(process);
  }
}

}  // namespace atenfuzz
