// The reference's tests on the emulated GPU. With --every-kernel, they fail if they leave any of
// the backend's kernels without a launch.
#include <catch2/catch_session.hpp>
#include <cinttypes>
#include <cstdio>

#include "reference_impl/tests/emulated/kernel.hpp"

namespace {

bool report_launches() {
  const auto& kernels = atenfuzz::emulated::all_kernels();
  std::size_t launched = 0;
  std::uint64_t launches = 0;
  for (const auto* kernel : kernels) {
    if (kernel->launches == 0) std::printf("never launched: %s\n", kernel->name().c_str());
    launched += kernel->launches > 0 ? 1 : 0;
    launches += kernel->launches;
  }
  std::printf("%zu of %zu kernels launched, in %" PRIu64 " launches\n", launched, kernels.size(),
              launches);
  return launched > 0 && launched == kernels.size();
}

}  // namespace

int main(int count, char** arguments) {
  Catch::Session session;
  bool needs_every_kernel = false;
  session.cli(session.cli() | Catch::Clara::Opt(needs_every_kernel)["--every-kernel"](
                                  "fail unless every kernel is launched"));
  const int status = session.run(count, arguments);
  return needs_every_kernel && !report_launches() ? 1 : status;
}
