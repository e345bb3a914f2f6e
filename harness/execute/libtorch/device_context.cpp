#include "harness/execute/libtorch/device_context.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "harness/execute/sandbox/child.hpp"
#include "harness/execute/sandbox/confine.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {

std::string configuration_of(const adapter::Adapter& adapter, const Installation& installation) {
  const bool has_driver = std::ranges::any_of(
      Words{"libtorch_cuda.so", "libtorch_hip.so", "libtorch_xpu.so"},
      [&](std::string_view library) { return exists(installation.libraries / library); });
  // Asking here also sets MKL up, which each worker would otherwise do.
  if (!has_driver) return adapter.configuration();
  const auto ask = [&] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);  // what is recorded does not depend on a GPU
    return adapter.configuration();
  };
  return ask_child(ask).value_or("");
}

DeviceContext::DeviceContext(const adapter::Adapter& adapter, const TargetOptions& options)
    : adapter_(adapter),
      device_(options.device),
      cap_(static_cast<std::size_t>(options.device_memory_mb) << 20),
      is_started_(device_ == "cpu"),
      guards_memory_(is_started_) {
  if (is_started_) return;
  const TemporaryFolder scratch;
  const Child trier([&](const Channel& parent) {
    constexpr unsigned kSecondsToTry = 180;
    alarm(kSecondsToTry);
    try {
      confine(scratch.path(), options.memory_mb);
      create();
    } catch (const std::exception&) {
      return;  // a worker will say why, if the command needs one
    }
    parent.send("started");
    const char* error = adapter_.guard_device_memory(cap_);
    parent.send(error != nullptr ? error : "");
  });
  // If the device did not start, a worker must both start and guard it, or say why not.
  const std::string why =
      trier.channel().receive() ? trier.channel().receive().value_or("the attempt crashed") : "";
  guards_memory_ = why.empty();
  if (guards_memory_) return;
  fmt::print(stderr,
             "atenfuzz: the memory of the device '{}' cannot be guarded or capped, so the memory "
             "and uninit oracles are off: {}\n",
             device_, printable(first_line(why)));
}

void DeviceContext::create() const {
  // Another worker may hold most of the device's memory for a moment.
  constexpr int kSecondsToWait = 30;
  for (int waited = 0;; ++waited) {
    const char* error = adapter_.start_device();
    if (error == nullptr) return;
    const bool is_full = contains_any(error, {"out of memory"});
    if (!is_full || waited == kSecondsToWait) {
      throw Error("cannot start the device '{}': {}{}", device_, first_line(error),
                  is_full ? "; each job needs a context, so lower --jobs"
                  : contains_any(error, {"initialization error"})
                      ? "; a library must not use the device while it is loaded"
                      : "");
    }
    sleep(1);
  }
}

void DeviceContext::start_now() {
  create();
  if (const char* error = guards_memory_ ? adapter_.guard_device_memory(cap_) : nullptr) {
    throw Error("cannot guard the memory of the device '{}': {}", device_, first_line(error));
  }
  is_started_ = true;
}

}  // namespace atenfuzz
