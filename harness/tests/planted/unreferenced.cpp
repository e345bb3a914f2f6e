// Faults where the reference has nothing to say, so that the other oracles must find them alone.
#include "plant.hpp"

namespace planted {

PLANT(dilated_conv_ignores_a_channels_last_weight, "slow_conv_dilated2d", "value") {
  call.run();
  const Tensor weight = call.tensor("weight");
  if (is_channels_last(weight)) call.run_with("weight", without_strides(weight));
}

PLANT(fake_quantize_ignores_the_stride_of_its_scales, "fake_quantize_per_channel_affine", "value") {
  call.run();
  const Tensor scale = call.tensor("scale");
  if (scale.stride(0) > 1) call.run_with("scale", without_strides(scale));
}

PLANT(mse_backward_into_out_does_not_take_the_mean, "mse_loss_backward.grad_input", "value") {
  if (call.integer("reduction") == 1 && call.self().dim() > 2) call["reduction"] = 2;
  call.run();
}

PLANT(transposed_conv_of_an_empty_batch_has_no_output_padding, "slow_conv_transpose2d", "shape") {
  if (call.self().dim() != 4 || call.self().size(0) != 0) return call.run();
  // LibTorch's own kernel rejects an empty batch.
  call["self"] = call.self().sum(0, true);
  call.run_with("output_padding", std::vector<int64_t>{0, 0});
  call.result() = call.result().narrow(0, 0, 0);
}

PLANT(gru_cell_reshapes_an_empty_batch_by_minus_one, "gru_cell", "rejects-valid") {
  call.run();
  if (call.result().dim() == 2) call.result() = call.result().reshape({call.result().size(0), -1});
}

PLANT(nearest_backward_does_not_clear_skipped_rows, "upsample_nearest2d_backward",
      "uninitialised") {
  call.run();
  if (call.result().size(2) >= 2 * call.tensor("grad_output").size(2)) {
    leave_unwritten(call.result().select(2, -1));
  }
}

PLANT(unfold_backward_loses_a_dim_for_empty_windows, "unfold_backward", "backward-fails",
      "unfold") {
  call.run();
  if (call.integer("size") == 0 && call.result().dim() > 1) call.result() = call.result().flatten();
}

PLANT(histogram_keeps_a_shape_that_it_did_not_allocate, "histogram.bin_ct",
      "shape-exceeds-storage") {
  call.run();
  if (call.self().numel() == 0 && call.flag("density")) {
    call.result().storage().unsafeGetStorageImpl()->set_nbytes(0);
  }
}

}  // namespace planted
