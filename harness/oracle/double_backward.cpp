// The `double-backward` oracle: the gradient of a gradient agrees with finite differences.
#include "harness/oracle/derivative.hpp"

namespace atenfuzz {
namespace {

void check_double_backward(Trial& trial) {
  check_derivatives(trial, Transform::Kind::Reverse, {2});
}

Judge bind_double_backward(const Schema& schema, const OracleContext& /*context*/) {
  return may_have_derivatives(schema) ? check_double_backward : Judge();
}

}  // namespace

extern const Oracle kDoubleBackwardOracle{
    .name = "double-backward",
    .rule = "a second backward must give the derivative of the gradient",
    .bind = bind_double_backward,
    .symptoms = {&kDerivativeFails, &kWrongDerivative},
    .needs = &TargetInfo::has_transforms,
    .judges_in_place = true,
    .demands_result = true};

}  // namespace atenfuzz
