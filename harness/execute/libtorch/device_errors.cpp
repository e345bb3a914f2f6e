#include "harness/execute/libtorch/device_errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/execute/libtorch/adapter.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

/// How a kernel rejects what only it can see, such as an index out of range.
constexpr std::string_view kDeviceAssert = "device-side assert triggered";

struct DeviceWording {
  std::string_view wording;
  Failure::Kind kind;
  bool is_sticky = false;
  std::string_view site;  // if it is not the wording
};

/// The first that matches counts. The sticky ones are those after which, by CUDA's documentation,
/// the process must be started again.
constexpr DeviceWording kDeviceWordings[] = {
    {kDeviceAssert, Failure::Kind::Rejection, true},
    {"an illegal memory access", Failure::Kind::DeviceError, true},
    {"misaligned address", Failure::Kind::DeviceError, true},
    {"an illegal instruction", Failure::Kind::DeviceError, true},
    {"hardware stack error", Failure::Kind::DeviceError, true},
    {"invalid program counter", Failure::Kind::DeviceError, true},
    {"operation not supported on global/shared address space", Failure::Kind::DeviceError, true},
    {"unspecified launch failure", Failure::Kind::DeviceError, true},
    {"the launch timed out", Failure::Kind::DeviceError, true},
    {"tensor memory not completely freed", Failure::Kind::DeviceError, true},

    {"invalid configuration argument", Failure::Kind::DeviceError},
    {"too many resources requested for launch", Failure::Kind::DeviceError},
    {"too many blocks in cooperative launch", Failure::Kind::DeviceError},
    {"invalid argument", Failure::Kind::DeviceError},

    // Other processes may have filled the device. Our own cap is refused in other words.
    {"out of memory", Failure::Kind::Unsupported},
    {"ALLOC_FAILED", Failure::Kind::Unsupported},
    {"ALLOCATION_FAILED", Failure::Kind::Unsupported},
    {"when calling `cublasCreate", Failure::Kind::Unsupported},
    {"when calling `cusolverDnCreate", Failure::Kind::Unsupported},
    {"when calling `cusparseCreate(", Failure::Kind::Unsupported},

    // A call on the CPU reaches the driver too, if it pins memory.
    {"driver version is insufficient", Failure::Kind::Unsupported},
    {"-capable device", Failure::Kind::Unsupported},
    {"initialization error", Failure::Kind::Unsupported},

    {"CUBLAS_STATUS_EXECUTION_FAILED", Failure::Kind::DeviceError},
    {"CUBLAS_STATUS_INTERNAL_ERROR", Failure::Kind::DeviceError},
    {"CUBLAS_STATUS_MAPPING_ERROR", Failure::Kind::DeviceError},
    {"CUDNN_STATUS_EXECUTION_FAILED", Failure::Kind::DeviceError},
    {"CUDNN_STATUS_INTERNAL_ERROR", Failure::Kind::DeviceError},
    {"CUDNN_STATUS_MAPPING_ERROR", Failure::Kind::DeviceError},
    {"CUFFT_EXEC_FAILED", Failure::Kind::DeviceError},
    {"CUFFT_INTERNAL_ERROR", Failure::Kind::DeviceError},
    {"CUSOLVER_STATUS_EXECUTION_FAILED", Failure::Kind::DeviceError},
    {"CUSOLVER_STATUS_INTERNAL_ERROR", Failure::Kind::DeviceError},
    {"CUSPARSE_STATUS_EXECUTION_FAILED", Failure::Kind::DeviceError},

    // A library that declines its arguments has run nothing. That is an accident, as MKL's are.
    {"CUBLAS_STATUS_", Failure::Kind::Rejection, false, "cuBLAS refuses the call"},
    {"CUDNN_STATUS_", Failure::Kind::Rejection, false, "cuDNN refuses the call"},
    {"CUFFT_", Failure::Kind::Rejection, false, "cuFFT refuses the transform"},
    {"CUSOLVER_STATUS_", Failure::Kind::Rejection, false, "cuSOLVER refuses the call"},
    {"when calling `cusparse", Failure::Kind::Rejection, false, "cuSPARSE refuses the call"},

    // No operator rejects a call by letting the runtime fail.
    {"", Failure::Kind::DeviceError, false, "an error of the runtime"},
};

/// Only the first line says what happened. The advice after it mentions device-side asserts always.
const DeviceWording* device_wording_in(std::string_view message) {
  const std::string_view line = message.substr(0, message.find('\n'));
  // Nearly every rejection on the CPU leaves here.
  if (!contains_any(line, {"CU", "cuda", "HIP"})) return nullptr;
  if (!contains_any(line, {"CUDA error", "CUDA driver error", "cuda runtime error", "cudaError",
                           "Error [CUDA]", "CUDA out of memory", "HIP error", "HIP out of memory",
                           "CUBLAS_STATUS_", "CUDNN_STATUS_", "CUFFT_", "CUSOLVER_STATUS_",
                           "CUSPARSE_STATUS_"})) {
    return nullptr;
  }
  return std::ranges::find_if(kDeviceWordings, [&](const DeviceWording& known) {
    return contains_any(line, {known.wording});
  });
}

}  // namespace

bool classify_device_error(Failure& failure) {
  const std::string_view message = failure.message;
  const DeviceWording* known = device_wording_in(message);
  const bool is_lost = message.ends_with(adapter::kDeviceIsLost);
  if (is_lost && contains_any(first_line(message), {kDeviceAssert})) {
    failure.kind = Failure::Kind::Rejection;
  } else if (is_lost && (known == nullptr || known->kind != Failure::Kind::DeviceError)) {
    failure.kind = Failure::Kind::DeviceError;
    failure.site = "an error that leaves the device unusable";
  } else if (known != nullptr) {
    failure.kind = known->kind;
    const bool is_its_own_site = known->site.empty() && known->kind == Failure::Kind::DeviceError;
    failure.site = is_its_own_site ? known->wording : known->site;
  } else if (message.starts_with(adapter::kDeviceIsFull)) {
    failure.kind = Failure::Kind::Unsupported;
  } else {
    return false;
  }
  return true;
}

void excuse_need_of_the_cpu(Observation& outcome) {
  if (outcome.failure && outcome.failure->kind == Failure::Kind::Rejection &&
      contains_any(lower_case(outcome.failure->message),
                   {"be on cpu", "and on cpu", "cpu int64 tensor", "expects cpu tensor",
                    "types in nnpack", "compressed tensor instance need to be on the same",
                    "cpu tensors can be pinned", "expected a 'cpu' device type for generator"})) {
    outcome.failure->kind = Failure::Kind::Unsupported;
  }
}

bool leaves_device_unusable(std::string_view message) {
  if (message.ends_with(adapter::kDeviceIsLost)) return true;
  const DeviceWording* known = device_wording_in(message);
  return known != nullptr && known->is_sticky;
}

std::string site_of_device_error(const Failure& failure, const Schema& schema) {
  return fmt::format("{} in {}", failure.site.empty() ? "an error of the device" : failure.site,
                     schema.base_operator());
}

}  // namespace atenfuzz
