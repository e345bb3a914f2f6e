// Faults in views, in what only a program reaches, and in sparse tensors.
#include "plant.hpp"

namespace planted {

PLANT(rot90_by_a_full_turn_returns_its_input, "rot90", "shares-storage") {
  call.run();
  if (call.integer("k") % 4 == 0) call.result() = call.self().alias();
}

PLANT(diagonal_below_the_main_one_is_a_copy, "diagonal", "not-a-view") {
  call.run();
  if (call.integer("offset") < 0) call.result() = call.result().clone();
}

PLANT(ones_like_does_not_preserve_permuted_strides, "ones_like", "strides") {
  call.run();
  if (is_permuted(call.self())) call.result() = call.result().contiguous();
}

PLANT(triu_in_place_moves_a_strided_tensor_to_new_storage, "triu_", "replaces-storage") {
  call.run();
  if (!call.self().is_contiguous()) call.self().set_(call.self().contiguous());
}

PLANT(to_sparse_drops_the_negative_elements_of_a_matrix, "_to_sparse", "value", "to_sparse") {
  const Tensor self = call.self();
  if (self.dim() == 2 && is(self, at::kFloat)) call["self"] = self.relu();
  call.run();
}

PLANT_IN_PROGRAM(masked_fill_also_fills_the_gaps_of_a_view, "masked_fill_.Scalar", "stray-write") {
  call.run();
  const Tensor self = call.self();
  if (self.numel() > 1 && self.stride(-1) > 1 && self.size(-1) > 1) {
    self.as_strided({1}, {1}, self.storage_offset() + 1).fill_(call["value"].toScalar());
  }
}

PLANT_IN_PROGRAM(tanh_in_place_on_a_view_starts_at_its_base, "tanh_", "stray-write") {
  call.run();
  const Tensor self = call.self();
  if (self.numel() > 0 && self.storage_offset() > 0) self.as_strided({1}, {1}, 0).zero_();
}

PLANT_IN_PROGRAM(div_in_place_takes_any_view_of_its_storage_for_itself, "div_.Tensor", "value") {
  const Tensor self = call.self();
  const Tensor other = call.tensor("other");
  const bool is_beside = other.is_alias_of(self) && other.storage_offset() != self.storage_offset();
  if (is_beside && self.sizes() == other.sizes()) call["other"] = self;
  call.run();
}

PLANT_IN_PROGRAM(narrow_copy_of_a_view_of_a_view_ignores_its_start, "narrow_copy", "value") {
  call.run();
  if (call.self().is_view() && call.self()._base().dim() >= call.self().dim() + 2) {
    call.run_with("start", 0);
  }
}

PLANT_IN_PROGRAM(leaky_relu_in_place_has_no_gradient_below_zero, "leaky_relu_backward", "gradient",
                 "leaky_relu_") {
  if (call.flag("self_is_result")) call["negative_slope"] = 0;
  call.run();
}

}  // namespace planted
