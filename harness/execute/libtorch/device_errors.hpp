// Recognises the errors of a GPU's runtime and libraries, which PyTorch passes on as text.
#pragma once

#include <string>
#include <string_view>

#include "harness/case/observation.hpp"

namespace atenfuzz {

/// Sets the kind and the site of a failure that is the device's. False if it is any other.
bool classify_device_error(Failure& failure);

/// Every tensor and generator of a case goes to the device, so a call that needs one on the CPU
/// cannot be made. This turns such a rejection into an unsupported call.
void excuse_need_of_the_cpu(Observation& outcome);

/// Whether the device refuses all work after this error.
bool leaves_device_unusable(std::string_view message);

/// The host has no stack of a kernel, so a device's error is placed by its operator.
std::string site_of_device_error(const Failure& failure, const Schema& schema);

}  // namespace atenfuzz
