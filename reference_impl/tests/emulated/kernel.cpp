#include "reference_impl/tests/emulated/kernel.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace atenfuzz::emulated {

std::vector<const KernelRecord*>& all_kernels() {
  static std::vector<const KernelRecord*> kernels;
  return kernels;
}

KernelRecord::KernelRecord(const std::type_info& type) : type(type) {
  all_kernels().push_back(this);
}

std::string KernelRecord::name() const {
  const std::unique_ptr<char, void (*)(void*)> readable(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return readable ? readable.get() : type.name();
}

}  // namespace atenfuzz::emulated
