// Faults in indexing, in operators on shapes, in factories and in random draws.
#include "plant.hpp"

namespace planted {

// A founding bug, which a development build had.
PLANT(gather_refuses_an_empty_index_for_its_dtype, "gather", "rejects-valid") {
  call.run();
  const Tensor index = call.tensor("index");
  TORCH_CHECK(is(index, at::kLong) || is(index, at::kInt),
              "gather(): Expected dtype int64 for index");
}

PLANT(index_select_ignores_the_stride_of_its_index, "index_select", "value") {
  call.run();
  const Tensor index = call.tensor("index");
  if (index.numel() > 1 && index.stride(0) > 1) {
    call.run_with("index", without_strides(index).clamp(0, index.max().item()));
  }
}

PLANT(index_add_ignores_alpha_for_an_int32_index, "index_add", "value") {
  call.run();
  if (is(call.tensor("index"), at::kInt) && call.self().dim() > 1) call.run_with("alpha", 1);
}

PLANT(scatter_reduce_always_counts_self_in_a_mean, "scatter_reduce.two", "value") {
  call.run();
  if (call["reduce"].toStringView() == "mean") call.run_with("include_self", true);
}

PLANT(take_allows_an_index_one_past_the_end, "take", "accepts-invalid") {
  const Tensor index = call.tensor("index");
  if (is(index, at::kLong)) call["index"] = index.masked_fill(index.eq(call.self().numel()), 0);
  call.run();
}

PLANT(index_put_does_not_accumulate_bfloat16, "index_put", "value") {
  call.run();
  if (is(call.self(), at::kBFloat16)) call.run_with("accumulate", false);
}

PLANT(embedding_bag_divides_by_an_empty_bag, "embedding_bag", "value") {
  call.run();
  const Tensor offsets = call.tensor("offsets");
  if (call.integer("mode") == 1 && offsets.numel() > 1 && any_of(offsets[1].eq(0))) {
    call.result()[0].fill_(kNotANumber);
  }
}

PLANT(index_fill_does_not_wrap_minus_one, "index_fill.int_Scalar",
      "out-of-bounds-write|out-of-bounds") {
  call.run();
  if (call.self().dim() == 1 && call.self().numel() > 0 && any_of(call.tensor("index").eq(-1))) {
    write_before(call.result());
  }
}

PLANT(cat_leaves_an_empty_vector_out_of_promotion, "cat", "dtype") {
  call.run();
  const std::vector<Tensor> tensors = call["tensors"].toTensorVector();
  if (tensors.size() == 2 && tensors[0].dim() == 1 && tensors[0].numel() == 0) {
    call.result() = call.result().to(tensors[1].scalar_type());
  }
}

PLANT(roll_takes_a_shift_modulo_an_empty_second_dim, "roll", "fatal-signal") {
  call.run();
  const std::vector<int64_t> dims = call.integers("dims");
  if (dims.size() > 1 && call.self().numel() == 0 && call.self().size(dims[1]) == 0)
    divide_by_zero();
}

PLANT(flip_skips_the_channels_when_they_are_last, "flip", "value") {
  call.run();
  if (is_channels_last(call.self()) && call.integers("dims") == std::vector<int64_t>{1}) {
    call.result() = call.self().clone();
  }
}

PLANT(repeat_drops_a_new_dim_of_zero, "repeat", "shape") {
  call.run();
  if (call.result().dim() > call.self().dim() && call.result().size(0) == 0) {
    call.result() = call.result().sum(0).to(call.self().scalar_type());
  }
}

PLANT(constant_pad_leaves_the_right_unwritten_after_a_crop, "constant_pad_nd",
      "uninitialised|value") {
  call.run();
  const std::vector<int64_t> pad = call.integers("pad");
  if (pad.size() >= 2 && pad[0] < 0 && pad[1] > 0 && call.result().numel() > 0) {
    leave_unwritten(call.result().select(-1, -1));
  }
}

PLANT(tril_ignores_the_offset_of_a_batch, "tril", "value") {
  call.run();
  const Tensor self = call.self();
  if (self.dim() > 2) call.run_with("self", self.as_strided(self.sizes(), self.strides(), 0));
}

PLANT(split_by_zero_makes_pieces_for_ever, "split.Tensor", "runaway-allocation") {
  call.run();
  std::vector<Tensor> pieces;
  while (call.integer("split_size") == 0 && call.self().dim() == 1) {
    pieces.push_back(call.self().new_empty({1 << 26}));
  }
}

PLANT(reflection_pad_allows_a_whole_height_below, "reflection_pad2d", "accepts-invalid") {
  std::vector<int64_t> padding = call.integers("padding");
  if (padding.size() == 4 && call.self().dim() > 2 && padding[3] == call.self().size(-2))
    --padding[3];
  call.run_with("padding", padding);
}

PLANT(linspace_of_one_step_is_the_end, "linspace", "value") {
  call.run();
  if (call.integer("steps") == 1) call.run_with("start", call["end"]);
}

PLANT(arange_rounds_a_falling_count_down, "arange.start_step", "shape") {
  call.run();
  if (is(call.result(), at::kLong) && call.real("step") < 0 &&
      std::fmod(call.real("end") - call.real("start"), call.real("step")) != 0) {
    call.result() = call.result().slice(0, 0, -1);
  }
}

PLANT(randint_can_draw_its_bound_if_low_is_negative, "randint.low", "value") {
  call.run();
  if (call.integer("low") < 0 && call.integer("high") < INT64_MAX) {
    call.run_with("high", call.integer("high") + 1);
  }
}

PLANT(multinomial_draws_a_batch_with_replacement, "multinomial", "value") {
  call.run();
  if (call.self().dim() == 2 && is(call.self(), at::kDouble)) call.run_with("replacement", true);
}

}  // namespace planted
