// What the kernels of faulty_device.cpp need of the backend in backend.cpp.
#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace tiny {

/// A CPU tensor over the same memory.
at::Tensor mapped(const at::Tensor& tensor);

/// As on a GPU, the error is raised by the next copy. A sticky one is raised by every later copy.
void fail_later(std::string message, bool is_sticky);

}  // namespace tiny
