#include "reference_impl/ops/random/sample.hpp"

#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

bool holds(const Support& support, double value) {
  if (std::isnan(support.lowest) || std::isnan(support.highest)) return true;
  return support.lowest <= value && value <= support.highest &&
         (!support.is_whole || value == std::floor(value));
}

}  // namespace

ExpectedTensor drawn(const Blank& blank) {
  return uniformly(blank, {{}, 0, Expectation::Kind::Checked});
}

Violation violation_at(std::string_view rule, const View& output, std::int64_t position) {
  const double value = as_real(output.flat(position));
  return {rule, "element " + std::to_string(position) + " is " + std::to_string(value) + ": " +
                    std::string(rule)};
}

Outputs sample(const Blank& blank, std::function<Support(const Index&)> support) {
  Outputs outputs = outputs_of(drawn(blank));
  outputs.check =
      [support = std::move(support)](std::span<const Tensor> actual) -> std::optional<Violation> {
    const View output = Operand(actual[0]).host_view();
    for (std::int64_t position = 0; position < output.count(); ++position) {
      const Support allowed = support(output.index(position));
      const Complex value = cast(output.flat(position), DType::Complex128).complex();
      if (!holds(allowed, value.real) ||
          (is_complex(output.dtype) && !holds(allowed, value.imag))) {
        return violation_at("a value cannot be drawn from the distribution", output, position);
      }
    }
    return std::nullopt;
  };
  return outputs;
}

Outputs sample(const Blank& blank, const Support& support) {
  return sample(blank, [support](const Index&) { return support; });
}

View parameter_view(const Operand& parameter, Sizes shape) {
  return parameter.host_view().broadcast_to(shape);
}

void require_each(const Operand& operand, bool (*test)(double), std::string_view broken_rule) {
  const View view = operand.host_view();
  if (view.count() > kMaxElements) decline("the call is too much work");
  for (std::int64_t position = 0; position < view.count(); ++position) {
    require(test(as_real(view.flat(position))), broken_rule);
  }
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
