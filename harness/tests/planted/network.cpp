// Faults in convolution, pooling, normalization, losses and sampling.
#include "plant.hpp"

namespace planted {
namespace {

constexpr int64_t kMeanReduction = 1;
constexpr int64_t kSumReduction = 2;

}  // namespace

PLANT(grouped_dilated_conv1d_drops_its_bias, "conv1d", "value") {
  call.run();
  if (call.integer("groups") > 1 && call.integers("dilation")[0] > 1) call.run_with("bias", {});
}

PLANT(conv_transpose_holds_output_padding_below_the_stride, "conv_transpose2d.input",
      "rejects-valid") {
  call.run();
  TORCH_CHECK(call.integers("output_padding")[0] < call.integers("stride")[0],
              "output padding must be smaller than stride");
}

PLANT(conv3d_of_an_empty_batch_ignores_dilation, "conv3d", "shape") {
  call.run();
  if (call.tensor("input").size(0) == 0) call.run_with("dilation", std::vector<int64_t>{1, 1, 1});
}

PLANT(avg_pool_counts_padding_in_ceil_mode, "avg_pool2d", "value") {
  call.run();
  if (call.flag("ceil_mode")) call.run_with("count_include_pad", true);
}

PLANT(max_pool_skips_nan_when_channels_are_last, "max_pool2d_with_indices", "value", "max_pool2d") {
  call.run();
  const Tensor self = call.self();
  if (is_channels_last(self) && self.is_floating_point()) {
    call.run_with("self", self.masked_fill(self.isnan(), -kInfinity));
  }
}

PLANT(adaptive_pool_reads_past_a_depth_that_it_enlarges, "_adaptive_avg_pool3d", "out-of-bounds",
      "adaptive_avg_pool3d") {
  call.run();
  if (call.result().numel() > 0 && call.result().size(-3) > call.self().size(-3))
    read_past(call.self());
}

PLANT(layer_norm_ignores_a_bias_without_a_weight, "native_layer_norm", "value", "layer_norm") {
  call.run();
  if (!call.has("weight")) call.run_with("bias", {});
}

PLANT(batch_norm_updates_a_copy_of_a_strided_mean, "native_batch_norm", "lost-update",
      "batch_norm") {
  if (call.has("running_mean")) call["running_mean"] = call.tensor("running_mean").contiguous();
  call.run();
}

PLANT(group_norm_leaves_out_eps_for_one_channel_a_group, "native_group_norm", "value",
      "group_norm") {
  call.run();
  if (call.integer("group") > 1 && call.integer("group") == call.integer("C"))
    call.run_with("eps", 0.0);
}

PLANT(weighted_nll_loss_counts_ignored_targets, "nll_loss_forward", "value", "nll_loss") {
  call.run();
  if (call.has("weight") && call.integer("reduction") == kMeanReduction &&
      call.integer("ignore_index") >= 0 && call.integer("ignore_index") < call.self().size(-1)) {
    call.run_with("ignore_index", -100);
  }
}

PLANT(smooth_l1_loss_divides_zero_by_a_zero_beta, "smooth_l1_loss", "value") {
  call.run();
  if (call.real("beta") == 0 && any_of(call.self().eq(call.tensor("target")))) {
    call.result().fill_(kNotANumber);
  }
}

PLANT(summed_huber_loss_has_the_gradient_of_delta_one, "huber_loss_backward", "gradient",
      "huber_loss") {
  if (call.integer("reduction") == kSumReduction) call["delta"] = 1.0;
  call.run();
}

PLANT(bilinear_divides_by_zero_for_one_aligned_row, "upsample_bilinear2d", "value") {
  call.run();
  if (call.flag("align_corners") && call.result().size(2) == 1 && call.self().size(2) > 1 &&
      call.result().is_floating_point()) {
    call.result().fill_(kNotANumber);
  }
}

PLANT(nearest_grid_sample_clamps_where_it_should_reflect, "grid_sampler_2d", "value") {
  constexpr int64_t kNearest = 1;
  constexpr int64_t kBorder = 1;
  constexpr int64_t kReflection = 2;
  call.run();
  if (call.integer("interpolation_mode") == kNearest &&
      call.integer("padding_mode") == kReflection && call.flag("align_corners")) {
    call.run_with("padding_mode", kBorder);
  }
}

}  // namespace planted
