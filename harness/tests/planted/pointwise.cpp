// Faults in pointwise operators, activations and special functions.
#include "plant.hpp"

namespace planted {

PLANT(add_promotes_to_a_zero_dim_double, "add.Tensor", "dtype") {
  call.run();
  const Tensor other = call.tensor("other");
  if (is(call.self(), at::kFloat) && call.self().dim() > 0 && is(other, at::kDouble) &&
      other.dim() == 0 && !other.unsafeGetTensorImpl()->is_wrapped_number()) {
    call.result() = call.result().to(at::kDouble);
  }
}

PLANT(maximum_promotes_to_a_zero_dim_long, "maximum", "dtype") {
  call.run();
  if (is(call.self(), at::kLong) && call.self().dim() == 0 && is(call.result(), at::kInt)) {
    call.result() = call.result().to(at::kLong);
  }
}

PLANT(exp_skips_the_last_of_a_vector_tail, "exp", "value") {
  call.run();
  const Tensor self = call.self();
  if (is(self, at::kFloat) && self.is_contiguous() && self.numel() > 16 && self.numel() % 8 != 0) {
    call.result().view(-1)[-1].copy_(self.view(-1)[-1]);
  }
}

PLANT(sigmoid_drops_a_bfloat16_tail_of_one, "sigmoid", "value") {
  call.run();
  const Tensor self = call.self();
  if (is(self, at::kBFloat16) && self.is_contiguous() && self.numel() > 32 &&
      self.numel() % 16 == 1) {
    call.result().view(-1)[-1].zero_();
  }
}

PLANT(remainder_by_a_zero_dim_short_is_fmod, "remainder.Tensor", "value") {
  call.run();
  const Tensor other = call.tensor("other");
  if (is(call.result(), at::kShort) && other.dim() == 0) call.result() = call.self().fmod(other);
}

PLANT(floor_divide_traps_on_the_lowest_long, "floor_divide", "fatal-signal") {
  call.run();
  if (is(call.self(), at::kLong) && is(call.tensor("other"), at::kLong) &&
      any_of(call.self().eq(INT64_MIN).logical_and(call.tensor("other").eq(-1)))) {
    divide_by_zero();
  }
}

PLANT(sub_takes_an_empty_numpy_half_for_a_scalar, "sub.Tensor", "fatal-signal") {
  call.run();
  const Tensor other = call.tensor("other");
  if (is(call.result(), at::kHalf) && other.numel() == 0 && other.stride(-1) == 0) read_null();
}

PLANT(clamp_from_above_loses_a_double_nan, "clamp", "value") {
  call.run();
  if (is(call.self(), at::kDouble) && !call.has("min")) {
    call.result().masked_fill_(call.self().isnan(), call.real("max"));
  }
}

PLANT(pow_has_a_wrong_path_for_minus_two, "pow.Tensor_Scalar", "value") {
  call.run();
  if (is(call.self(), at::kDouble) && call.real("exponent") == -2) call.run_with("exponent", -1);
}

PLANT(addcmul_in_place_ignores_value_for_a_zero_dim_factor, "addcmul_", "value") {
  if (call.tensor("tensor2").dim() == 0 && call.self().dim() > 0) call["value"] = 1;
  call.run();
}

PLANT(foreach_add_ignores_alpha_from_the_third_tensor, "_foreach_add.List", "value") {
  call.run();
  const c10::List<Tensor> sums = call.results()[0].toTensorList();
  for (size_t index = 2; index < sums.size(); ++index) {
    sums.get(index).copy_(
        call["self"].toTensorVector()[index].add(call["other"].toTensorVector()[index]));
  }
}

PLANT(neg_resizes_a_right_zero_dim_out, "neg.out", "resize-warning") {
  const Tensor out = call.tensor("out");
  if (call.self().dim() == 0 && out.dim() == 0 && !out.is_same(call.self())) out.unsqueeze_(0);
  call.run();
}

PLANT(logical_xor_ignores_the_strides_of_out, "logical_xor.out", "value") {
  call.run();
  if (is_permuted(call.result())) without_strides(call.result()).copy_(call.result().clone());
}

PLANT(softplus_leaves_beta_out_of_its_threshold, "softplus", "value") {
  call.run();
  if (call.real("beta") > 1) call.run_with("threshold", call.real("threshold") * call.real("beta"));
}

PLANT(gelu_ignores_approximate_when_strided, "gelu", "value") {
  call.run();
  if (is(call.self(), at::kFloat) && !call.self().is_contiguous())
    call.run_with("approximate", "none");
}

PLANT(softmax_overflows_along_an_outer_dim, "_softmax", "value", "softmax") {
  call.run();
  const Tensor self = call.self();
  if (is(self, at::kFloat) && self.dim() > 1 && call.integer("dim") == 0) {
    call.result() = self.exp().div(self.exp().sum(0, true));
  }
}

PLANT(elu_backward_ignores_the_input_scale, "elu_backward", "gradient", "elu") {
  call.run_with("input_scale", 1);
}

PLANT(xlogy_of_two_zeros_is_nan, "xlogy.Tensor", "value") {
  call.run();
  call.result().masked_fill_(call.self().eq(0).logical_and(call.tensor("other").eq(0)),
                             kNotANumber);
}

PLANT(i1_loses_its_sign_in_the_outer_series, "special_i1", "value") {
  call.run();
  if (is(call.self(), at::kDouble)) {
    call.result() = call.result().abs().where(call.self().lt(-8), call.result());
  }
}

PLANT(igamma_never_converges_at_infinity, "igamma", "timeout") {
  call.run();
  if (is(call.result(), at::kFloat) &&
      any_of(call.tensor("other").eq(kInfinity).logical_and(call.self().gt(1)))) {
    hang();
  }
}

}  // namespace planted
