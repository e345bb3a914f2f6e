// The `forward-ad` oracle: a tangent, and the tangent of a tangent, agree with finite differences.
#include "harness/oracle/derivative.hpp"

namespace atenfuzz {
namespace {

void check_forward_ad(Trial& trial) { check_derivatives(trial, Transform::Kind::Forward, {1, 2}); }

Judge bind_forward_ad(const Schema& schema, const OracleContext& /*context*/) {
  return may_have_derivatives(schema) ? check_forward_ad : Judge();
}

}  // namespace

extern const Oracle kForwardAdOracle{
    .name = "forward-ad",
    .rule = "forward-mode AD must give the derivative of what a call computes",
    .bind = bind_forward_ad,
    .symptoms = {&kDerivativeFails, &kWrongDerivative},
    .needs = &TargetInfo::has_transforms,
    .judges_in_place = true,
    .demands_result = true};

}  // namespace atenfuzz
