// The operators that take a tensor for one period of a pattern: repeat, tile, roll and fftshift.
#include <cstdint>
#include <numeric>
#include <optional>

#include "reference_impl/ops/shape/contents.hpp"
#include "reference_impl/ops/shape/extension.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ExpectedTensor repeat(Call& call, const Tensor& self, const Integers& repeats) {
  require(repeats.size() >= self.shape.size(), "there are fewer repeats than dimensions");
  for (const std::int64_t count : repeats) require(count >= 0, "a number of repeats is negative");
  admit(repeats);
  const Tensor period = strided::with_rank(self, static_cast<int>(repeats.size()));
  Shape shape = period.shape;
  for (int dim = 0; dim < period.rank(); ++dim) shape[dim] *= repeats[dim];
  return window_on(call, period, {Edge::Circular}, shape);
}

ExpectedTensor tile(Call& call, const Tensor& self, Integers dims) {
  while (dims.size() < self.shape.size()) dims.insert(dims.begin(), 1);
  return repeat(call, self, dims);
}

ExpectedTensor roll_flattened(Call& call, const Tensor& self, std::int64_t shift) {
  const View input = call.view(self);
  return call.compute(
      allocate(self.dtype, self.shape), ATENFUZZ_KERNEL(const Index& at) {
        const std::int64_t count = input.count();
        return input.flat((input.position(at) + count - (shift % count)) % count);
      });
}

ExpectedTensor roll(Call& call, const Tensor& self, const Integers& shifts, const Integers& dims) {
  if (dims.empty() && shifts.size() == 1) return roll_flattened(call, self, shifts[0]);
  require(shifts.size() == dims.size(), "shifts and dims differ in length");
  require(self.rank() > 0 || dims.empty(), "dim is given for a zero-dim tensor");
  // ATen's roll_common has a check against no shifts.
  if (dims.empty()) call.may_reject(Exemption::DeliberateCheck);
  Extension rolled{Edge::Circular};
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int axis = wrap_dim(dims[i], self.rank());
    if (self.numel() > 1) rolled.before[axis] += shifts[i] % self.shape[axis];
  }
  return window_on(call, self, rolled, self.shape);
}

/// Rolls by half of each size, rounded down, forwards or backwards.
template <int Sign>
ExpectedTensor fftshift(Call& call, const Tensor& self, const std::optional<Integers>& dim) {
  Integers dims(self.shape.size());
  std::iota(dims.begin(), dims.end(), 0);
  if (dim) dims = *dim;
  Integers shifts;
  for (const std::int64_t each : dims) {
    shifts.push_back(Sign * (at_least_1d(self.shape)[wrap_dim(each, self.rank())] / 2));
  }
  return roll(call, self, shifts, dims);
}

}  // namespace

void define_periodic(Registry& registry) {
  define(registry, "repeat", "self repeats", repeat);
  define(registry, "tile", "self dims", tile);
  define(registry, "roll", "self shifts dims", roll);
  define(registry, "fft_fftshift", "self dim", fftshift<1>);
  define(registry, "fft_ifftshift", "self dim", fftshift<-1>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
