// Faults in products, linear algebra and Fourier transforms.
#include "plant.hpp"

namespace planted {

PLANT(addmm_reads_self_though_beta_is_zero, "addmm", "value") {
  call.run();
  if (call["beta"].toScalar().equal(0)) call.result().add_(call.self().mul(0));
}

PLANT(bmm_over_a_zero_inner_dim_is_unwritten, "bmm", "uninitialised|value") {
  call.run();
  if (call.self().size(2) == 0 && call.self().size(0) > 1) leave_unwritten(call.result());
}

PLANT(mm_takes_transposed_integers_for_contiguous, "mm", "value") {
  call.run();
  if (is(call.self(), at::kInt) && is_permuted(call.tensor("mat2"))) {
    call.run_with("mat2", without_strides(call.tensor("mat2")));
  }
}

PLANT(vdot_of_one_element_does_not_conjugate, "vdot", "value") {
  call.run();
  if (is(call.self(), at::kComplexFloat) && call.self().numel() == 1) {
    call.run_with("self", call.self().conj_physical());
  }
}

PLANT(addmv_reads_past_an_odd_half_vector, "addmv", "out-of-bounds") {
  call.run();
  const Tensor vec = call.tensor("vec");
  if (is(vec, at::kHalf) && vec.numel() > 4 && vec.numel() % 2 == 1) read_past(vec);
}

PLANT(kron_of_an_empty_tensor_is_detached, "kron", "detached") {
  call.run();
  if (call.tensor("other").numel() == 0) call.result() = call.result().detach();
}

PLANT(det_of_no_rows_is_zero, "linalg_det", "value") {
  call.run();
  if (call.tensor("A").size(-1) == 0) call.result() = call.result().mul(0);
}

PLANT(solve_triangular_from_the_right_reads_a_unit_diagonal, "linalg_solve_triangular", "value") {
  call.run();
  if (!call.flag("left")) call.run_with("unitriangular", false);
}

PLANT(cholesky_does_not_conjugate_an_upper_factor, "linalg_cholesky_ex", "value",
      "linalg_cholesky") {
  call.run();
  if (call.flag("upper") && call.self().dim() > 2) call.result().conj_physical_();
}

PLANT(complete_qr_of_no_columns_is_unwritten, "linalg_qr", "uninitialised|value") {
  call.run();
  if (call.tensor("A").size(-1) == 0) leave_unwritten(call.result());
}

PLANT(svd_asserts_on_an_empty_batch_of_wide_matrices, "_linalg_svd", "internal-assert",
      "linalg_svd") {
  call.run();
  const Tensor matrices = call.tensor("A");
  const bool wide = 0 < matrices.size(-2) && matrices.size(-2) < matrices.size(-1);
  TORCH_INTERNAL_ASSERT(!wide || matrices.numel() > 0);
}

PLANT(irfft_scales_an_odd_length_as_an_even_one, "fft_irfft", "value") {
  call.run();
  if (!call.has("n") || !call.has("norm") || call["norm"].toStringView() != "ortho") return;
  const auto length = static_cast<double>(call.integer("n"));
  if (call.integer("n") % 2 == 1)
    call.result() = call.result().mul(std::sqrt(length / (length + 1)));
}

PLANT(fftshift_rounds_up_along_a_second_dim, "fft_fftshift", "value") {
  call.run();
  if (!call.has("dim") || call.integers("dim").size() < 2) return;
  const int64_t dim = call.integers("dim")[1];
  call.result() = call.result().roll(call.self().size(dim) % 2, dim);
}

}  // namespace planted
