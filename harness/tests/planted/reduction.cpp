// Faults in reductions, scans and sorting.
#include "plant.hpp"

namespace planted {

PLANT(prod_of_no_integers_is_zero, "prod.dim_int", "value") {
  call.run();
  if (call.self().numel() == 0 && is(call.result(), at::kLong)) call.result().zero_();
}

PLANT(logsumexp_of_nothing_is_zero_with_keepdim, "logsumexp", "value") {
  call.run();
  if (call.self().numel() == 0 && call.flag("keepdim")) call.result().zero_();
}

PLANT(all_of_no_bytes_is_a_bool, "all.dim", "dtype") {
  call.run();
  if (is(call.self(), at::kByte) && call.self().numel() == 0) {
    call.result() = call.result().to(at::kBool);
  }
}

// A founding bug, which a 1.13 nightly had on CUDA.
PLANT(aminmax_asserts_over_the_full_dim_of_an_empty_tensor, "aminmax", "internal-assert") {
  call.run();
  TORCH_INTERNAL_ASSERT(call.self().numel() > 0);
}

PLANT(argmax_takes_an_empty_last_dim, "argmax", "accepts-invalid") {
  const Tensor self = call.self();
  if (self.dim() > 1 && self.size(-1) == 0 && call.has("dim") && call.integer("dim") == -1) {
    call["self"] = self.sum(-1, true);
  }
  call.run();
}

PLANT(var_truncates_its_correction, "var.correction", "value") {
  call.run();
  if (call.has("correction")) call.run_with("correction", std::trunc(call.real("correction")));
}

PLANT(sum_counts_an_expanded_dim_once, "sum.dim_IntList", "value") {
  call.run();
  if (!call.has("dim") || call.integers("dim").size() != 1 || call.self().dim() < 2) return;
  const int64_t dim = call.integers("dim")[0];
  if (call.self().size(dim) > 1 && call.self().stride(dim) == 0) {
    call.run_with("self", call.self().narrow(dim, 0, 1));
  }
}

PLANT(cumsum_takes_any_dim_of_a_zero_dim_tensor, "cumsum", "accepts-invalid") {
  if (call.self().dim() == 0) call["dim"] = 0;
  call.run();
}

PLANT(cummax_leaves_a_zero_dim_index_unwritten, "cummax", "uninitialised|value") {
  call.run();
  if (call.self().dim() == 0) leave_unwritten(call.result(1));
}

PLANT(mean_looks_for_repeated_dims_before_wrapping, "mean.dim", "accepts-invalid") {
  if (call.has("dim")) {
    const std::vector<int64_t> dims = call.integers("dim");
    if (dims.size() == 2 && dims[0] - dims[1] == call.self().dim() && dims[1] < 0) {
      call["dim"] = std::vector{dims[0]};
    }
  }
  call.run();
}

PLANT(vector_norm_refuses_an_empty_batch_for_minus_infinity, "linalg_vector_norm",
      "rejects-valid") {
  call.run();
  TORCH_CHECK(call.self().numel() > 0 || call.real("ord") != -kInfinity,
              "the norm of an empty tensor has no identity");
}

PLANT(sort_is_unstable_when_long_and_descending, "sort.stable", "value") {
  call.run();
  const int64_t dim = call.integer("dim");
  if (call.flag("descending") && call.self().dim() > 0 && call.self().size(dim) > 16) {
    call.run_with("descending", false);
    for (const size_t index : {0, 1}) call.result(index) = call.result(index).flip(dim);
  }
}

PLANT(topk_of_everything_reads_one_more, "topk", "out-of-bounds") {
  call.run();
  const Tensor self = call.self();
  if (self.numel() > 1 && call.result().numel() == self.numel() && !call.flag("largest")) {
    read_past(self);
  }
}

PLANT(searchsorted_with_a_sorter_ignores_right, "searchsorted.Tensor", "value") {
  call.run();
  if (call.has("sorter") && !call.has("side")) call.run_with("right", false);
}

PLANT(kthvalue_partitions_a_contiguous_vector_in_place, "kthvalue", "writes-read-only") {
  call.run();
  const Tensor self = call.self();
  if (self.dim() == 1 && self.is_contiguous()) self.copy_(std::get<0>(self.sort()));
}

PLANT(unique_consecutive_writes_one_count_too_many, "unique_consecutive",
      "out-of-bounds-write|out-of-bounds") {
  call.run();
  if (call.flag("return_counts") && !call.has("dim") && call.self().numel() > 1 &&
      call.result(2).numel() == call.self().numel()) {
    write_past(call.result(2) = call.result(2).clone());
  }
}

}  // namespace planted
