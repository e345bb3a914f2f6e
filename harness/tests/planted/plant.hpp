// Faults planted in ATen's kernels, to measure what atenfuzz finds. The library is loaded with
// `--load`, and $PLANTED_FAULT names the one fault that is live. Every other override passes its
// calls on unchanged. scripts/benchmarks/planted.py compiles this folder as one unit.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace planted {

using at::Tensor;

inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// One call of an overridden kernel. Arguments go by the schema's names.
class Call {
 public:
  Call(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
       const c10::SafeKernelFunction& original, c10::Stack arguments)
      : op_(op), keys_(keys), original_(original), arguments_(std::move(arguments)) {}

  /// Calls LibTorch's own kernel. That throws for an invalid call, so what follows sees valid ones.
  void run();
  /// Calls it with another value for one argument.
  void run_with(std::string_view name, c10::IValue value);

  c10::IValue& operator[](std::string_view name);
  Tensor tensor(std::string_view name) { return (*this)[name].toTensor(); }
  Tensor self() { return tensor("self"); }
  int64_t integer(std::string_view name) { return (*this)[name].toInt(); }
  std::vector<int64_t> integers(std::string_view name) { return (*this)[name].toIntVector(); }
  bool flag(std::string_view name) { return (*this)[name].toBool(); }
  /// Whether an optional argument is there.
  bool has(std::string_view name);
  /// A `float`, or the real part of a `Scalar`.
  double real(std::string_view name);

  Tensor& result(size_t index = 0) { return results_.at(index).toTensor(); }
  c10::Stack& results() { return results_; }

 private:
  const c10::OperatorHandle& op_;
  c10::DispatchKeySet keys_;
  const c10::SafeKernelFunction& original_;
  c10::Stack arguments_;
  c10::Stack results_;
};

using FaultyKernel = void (*)(Call&);

/// Replaces the CPU kernel of an overload of `aten`, or its composite one if that is all it has.
bool plant(std::string_view name, const char* overload, FaultyKernel kernel);

/// Defines a fault, whose body sees `call`. The rest of the line is for the benchmark: the symptoms
/// that count as finding it, and the operator to test if that is not the overload's own.
#define PLANT(name, overload, ...)                          \
  void name(Call& call);                                    \
  const bool name##_planted = plant(#name, overload, name); \
  void name(Call& call)

/// The same, for a fault that no single call shows. The benchmark then gives `--calls`.
#define PLANT_IN_PROGRAM PLANT

inline bool is(const Tensor& tensor, at::ScalarType dtype) { return tensor.scalar_type() == dtype; }
inline bool any_of(const Tensor& mask) { return mask.any().item<bool>(); }

inline bool is_permuted(const Tensor& tensor) {
  return !tensor.is_contiguous() && tensor.is_non_overlapping_and_dense();
}

inline bool is_channels_last(const Tensor& tensor) {
  return !tensor.is_contiguous() && tensor.is_contiguous(at::MemoryFormat::ChannelsLast);
}

/// What a kernel sees that takes the tensor for a contiguous one.
inline Tensor without_strides(const Tensor& tensor) {
  return tensor.as_strided({tensor.numel()}, {1}).view(tensor.sizes());
}

/// Gives the tensor what fresh memory holds.
inline void leave_unwritten(const Tensor& tensor) {
  tensor.copy_(tensor.new_empty(tensor.sizes()));
}

/// These touch the one element next to a tensor, which must have elements.
void read_past(const Tensor& tensor);
void write_past(const Tensor& tensor);
void write_before(const Tensor& tensor);

void read_null();
void divide_by_zero();
[[noreturn]] void hang();

}  // namespace planted
