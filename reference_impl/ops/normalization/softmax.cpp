// softmax, log_softmax and their gradients.
#include "reference_impl/ops/normalization/softmax.hpp"

#include <cmath>
#include <optional>

#include "reference_impl/core/dims.hpp"
#include "reference_impl/ops/normalization/inexact.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

Staged softmax_of(Workspace& work, Softmax kind, const Staged& x, const Partition& lines) {
  const DType dtype = work.dtype();
  // Any shift leaves the result the same, so this one has no error of its own.
  const Staged shift = work.map(
      lines.count(), ATENFUZZ_KERNEL(std::int64_t line) {
        Element greatest = exact(dtype, -HUGE_VAL);
        for (std::int64_t i = 0; i < lines.size(); ++i) {
          greatest = maximum(greatest, x[lines.member(line, i)]);
        }
        return exact(dtype, greatest.real());
      });
  const Staged powers = work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) { return inexact::exp(x[i] - shift[lines.of(i)]); });
  const Staged total = work.sum(powers, lines);
  return work.map(
      x.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const std::int64_t line = lines.of(i);
        if (kind == Softmax::Log) return x[i] - shift[line] - inexact::log(total[line]);
        if (kind == Softmax::Safe && shift[line].real() == -HUGE_VAL) return whole(dtype, 0);
        return powers[i] / total[line];
      });
}

namespace {

template <Softmax Kind>
ExpectedTensor softmax(Call& call, const Tensor& self, std::int64_t dim, std::optional<DType> dtype,
                       bool half_to_float) {
  const Partition lines = Partition::lines(self.shape, wrap_dim(dim, self.rank()));
  if (half_to_float) {
    presume(self.dtype == DType::Float16);
    // Only the GPU has it.
    call.may_reject(Exemption::DeliberateCheck);
    dtype = DType::Float32;
  }
  Workspace work(call, dtype.value_or(self.dtype));
  if (!is_floating(work.dtype())) leave_unspecified(Exemption::UndefinedForDType);
  return work.output(softmax_of(work, Kind, work.read(self), lines), self.shape);
}

template <Softmax Kind>
ExpectedTensor softmax_backward(Call& call, const Tensor& grad_output, const Tensor& output,
                                std::int64_t dim, DType input_dtype) {
  Workspace work(call, floating_dtype(grad_output, output));
  presume(grad_output.shape == output.shape && input_dtype == output.dtype);
  const Partition lines = Partition::lines(output.shape, wrap_dim(dim, output.rank()));
  const Staged g = work.read(grad_output);
  const Staged y = work.read(output);
  const Staged terms = work.map(
      g.count,
      ATENFUZZ_KERNEL(std::int64_t i) { return Kind == Softmax::Log ? g[i] : g[i] * y[i]; });
  const Staged total = work.sum(terms, lines);
  const Staged gradient = work.map(
      g.count, ATENFUZZ_KERNEL(std::int64_t i) {
        const Element& sum = total[lines.of(i)];
        if (Kind == Softmax::Log) return g[i] - (inexact::exp(y[i]) * sum);
        return either(y[i] * (g[i] - sum), terms[i] - (y[i] * sum));
      });
  return work.output(gradient, output.shape);
}

}  // namespace

void define_softmax(Registry& registry) {
  constexpr std::string_view kForward = "self dim dtype half_to_float";
  define(registry, "softmax", kForward, softmax<Softmax::Plain>);
  define(registry, "_softmax", kForward, softmax<Softmax::Plain>);
  define(registry, "_safe_softmax", kForward, softmax<Softmax::Safe>);
  define(registry, "log_softmax", kForward, softmax<Softmax::Log>);
  define(registry, "_log_softmax", kForward, softmax<Softmax::Log>);
  constexpr std::string_view kBackward = "grad_output output dim input_dtype";
  define(registry, "_softmax_backward_data", kBackward, softmax_backward<Softmax::Plain>);
  define(registry, "_log_softmax_backward_data", kBackward, softmax_backward<Softmax::Log>);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
