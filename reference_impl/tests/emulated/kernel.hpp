// Kernels as the emulator sees them: a call with its types erased, and a list of all that exist.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

namespace atenfuzz::emulated {

/// What every GPU takes. Newer ones take more.
inline constexpr std::size_t kMaxParameterBytes = 4096;

using AnyFunction = void (*)();

struct KernelCall {
  using Invoke = void (*)(AnyFunction kernel, const void* parameters);

  Invoke invoke;
  AnyFunction kernel;
  std::span<const std::byte> parameters;
};

struct KernelRecord {
  /// Adds itself to `all_kernels`.
  explicit KernelRecord(const std::type_info& type);
  std::string name() const;

  const std::type_info& type;
  std::uint64_t launches = 0;
};

/// Every kernel that the program has code to launch, whether or not that code ever runs.
std::vector<const KernelRecord*>& all_kernels();

/// Made before `main`. A kernel's type identifies it, since the backend passes each its lambda.
template <class Type>
inline KernelRecord kernel_record{typeid(Type)};

}  // namespace atenfuzz::emulated
