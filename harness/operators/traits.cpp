#include "harness/operators/traits.hpp"

#include <unordered_map>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

struct TraitRow {
  Trait trait;
  std::string_view operators;
};

/// Names are exact, and each is an operator of some supported release, which test_traits.py checks.
constexpr TraitRow kTraitRows[] = {
    {Trait::Random,
     "_cudnn_init_dropout_state _fill_mem_eff_dropout_mask "
     "_flash_attention_forward_no_dropout_inplace _fused_dropout alpha_dropout dropout "
     "feature_alpha_dropout feature_dropout native_dropout rand "
     "rand_like randint randint_like randn randn_like random randperm"},
    {Trait::Solver,
     "_cholesky_solve_helper _linalg_check_errors _linalg_det _linalg_eigh _linalg_eigvals "
     "_linalg_inv_out_helper _linalg_qr_helper _linalg_slogdet _linalg_solve_ex "
     "_linalg_solve_out_helper _linalg_svd _lu_with_info _solve_helper _spsolve _svd_helper "
     "_symeig_helper cholesky cholesky_inverse cholesky_solve det eig geqrf inverse "
     "linalg_cholesky linalg_cholesky_ex linalg_cond linalg_det linalg_eig "
     "linalg_eigh linalg_eigvals linalg_eigvalsh linalg_householder_product linalg_inv "
     "linalg_inv_ex linalg_ldl_factor linalg_ldl_factor_ex linalg_ldl_solve linalg_lstsq "
     "linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_lu_solve linalg_matrix_exp "
     "linalg_matrix_norm linalg_matrix_power linalg_matrix_rank linalg_norm linalg_pinv "
     "linalg_polar linalg_qr linalg_slogdet linalg_solve linalg_solve_ex linalg_solve_triangular "
     "linalg_svd linalg_svdvals linalg_tensorinv linalg_tensorsolve logdet lstsq lu_solve "
     "lu_unpack matrix_exp matrix_exp_backward matrix_power matrix_rank nuclear_norm orgqr ormqr "
     "pinverse qr slogdet solve svd symeig triangular_solve"},
    {Trait::TakesMatrices,
     "_linalg_check_errors _linalg_det _linalg_eigh _linalg_eigvals _linalg_inv_out_helper "
     "_linalg_qr_helper _linalg_slogdet _linalg_solve_ex _linalg_solve_out_helper _linalg_svd "
     "_lu_with_info _svd_helper geqrf linalg__powsum linalg_cholesky linalg_cholesky_ex "
     "linalg_cond linalg_cross linalg_det linalg_diagonal linalg_eig linalg_eigh linalg_eigvals "
     "linalg_eigvalsh linalg_householder_product linalg_inv linalg_inv_ex linalg_ldl_factor "
     "linalg_ldl_factor_ex linalg_ldl_solve linalg_lstsq linalg_lu linalg_lu_factor "
     "linalg_lu_factor_ex linalg_lu_solve linalg_matmul linalg_matrix_exp linalg_matrix_norm "
     "linalg_matrix_power linalg_matrix_rank linalg_matrix_sqrth linalg_multi_dot linalg_norm "
     "linalg_pinv linalg_polar linalg_qr linalg_slogdet linalg_solve linalg_solve_ex "
     "linalg_solve_triangular linalg_svd linalg_svdvals linalg_tensorinv linalg_tensorsolve "
     "linalg_vander linalg_vecdot linalg_vector_norm lu_solve lu_unpack orgqr ormqr qr svd"},
    {Trait::ChoosesBasis,
     "_linalg_eigh _linalg_eigvals _linalg_svd linalg_eig linalg_eigh linalg_eigvals linalg_svd "
     "svd"},
    {Trait::SavesFactors, "_linalg_det _linalg_slogdet _linalg_solve_ex"},
    {Trait::ReadsStrides,
     "_assert_tensor_metadata _debug_has_internal_overlap _fused_sdp_choice "
     "_has_same_storage_numel _nested_view_from_buffer _nested_view_from_buffer_copy "
     "_new_zeros_with_same_feature_meta _reshape_alias _reshape_alias_copy _resize_output "
     "_test_autograd_multiple_dispatch_view _test_autograd_multiple_dispatch_view_copy "
     "_unsafe_view as_strided as_strided_copy as_strided_scatter is_conj is_contiguous is_neg "
     "is_set_to resize resize_as set slice_inverse storage_offset stride sym_is_contiguous "
     "sym_storage_offset sym_stride view view_as view_as_complex view_as_complex_copy view_as_real "
     "view_as_real_copy view_copy"},
    {Trait::StridesAreDifferentiable, "as_strided as_strided_copy as_strided_scatter view view_as"},
    {Trait::ReadsStorage,
     "_has_same_storage_numel _nested_view_from_buffer _nested_view_from_buffer_copy "
     "_new_zeros_with_same_feature_meta _reshape_alias _reshape_alias_copy _resize_output "
     "as_strided as_strided_copy as_strided_scatter is_set_to resize resize_as set set_data "
     "shallow_copy_data slice_inverse"},
    {Trait::RefusesViews, "detach"},
    {Trait::ReshapesInPlace,
     "_resize_output as_strided resize resize_as set set_data shallow_copy_data squeeze swapaxes "
     "swapdims t "
     "transpose unsqueeze"},
    {Trait::MayCopy,
     "_autocast_to_full_precision _autocast_to_reduced_precision coalesce contiguous flatten "
     "pin_memory ravel reshape reshape_as resolve_conj resolve_neg to"},
    // Views that are kept from autograd, and conversions or reshapes that may have nothing to do.
    {Trait::MayReturnInput,
     "align_as align_tensors "
     "_cast_Byte _cast_Char _cast_Double _cast_Float _cast_Half _cast_Int _cast_Long _cast_Short "
     "_reshape_from_tensor _saturate_weight_to_fp16 _to_cpu _unsafe_view alpha_dropout "
     "atleast_1d atleast_2d atleast_3d broadcast_tensors chalf conj_physical data dropout einsum "
     "feature_alpha_dropout feature_dropout flatten_dense_tensors lift meshgrid set sum_to_size "
     "to_dense to_sparse type_as unflatten_dense_tensors unsafe_chunk unsafe_split "
     "unsafe_split_with_sizes"},
    // PyTorch's own test operators, and composite backward operators, which pass a gradient on.
    {Trait::MayReturnInput,
     "_convolution_double_backward _foobar _test_optional_filled_intlist "
     "_test_optional_floatlist _test_optional_intlist _test_parallel_materialize "
     "_test_string_default cummaxmin_backward cumprod_backward "
     "fake_quantize_per_channel_affine_cachemask_backward "
     "fake_quantize_per_tensor_affine_cachemask_backward to_dense_backward to_mkldnn_backward"},
    {Trait::Converts,
     "_to_sparse _to_sparse_bsc _to_sparse_bsr _to_sparse_csc _to_sparse_csr to_sparse "
     "to_sparse_bsc to_sparse_bsr to_sparse_csc to_sparse_csr"},
    {Trait::MakesSpecialTensor,
     "_nested_tensor_from_tensor_list quantize_per_channel quantize_per_tensor"},
    {Trait::TrustsIndices,
     "_coalesced _sparse_bsc_tensor_unsafe _sparse_bsr_tensor_unsafe "
     "_sparse_compressed_tensor_unsafe _sparse_compressed_tensor_with_dims "
     "_sparse_coo_tensor_unsafe _sparse_coo_tensor_with_dims_and_tensors "
     "_sparse_csc_tensor_unsafe _sparse_csr_tensor _sparse_csr_tensor_unsafe sparse_bsc_tensor "
     "sparse_bsr_tensor sparse_compressed_tensor sparse_coo_tensor sparse_csc_tensor "
     "sparse_csr_tensor"},
    {Trait::ReadsStructure,
     "_has_compatible_shallow_copy_type dense_dim fill full full_like is_coalesced ones ones_like "
     "set_data shallow_copy_data sparse_dim to_dense_backward"},
    {Trait::KeepsQuantizedValues,
     "_to_copy adaptive_max_pool2d channel_shuffle clone contiguous dequantize eq flip gather ge "
     "gt index index_select le lt max max_pool1d max_pool2d max_pool3d min ne pixel_shuffle "
     "pixel_unshuffle reflection_pad1d reflection_pad2d repeat sort topk upsample_nearest1d "
     "upsample_nearest2d upsample_nearest3d"},
    {Trait::ReadsDevice,
     "_autocast_to_full_precision _autocast_to_reduced_precision _batch_norm_impl_index "
     "_fused_sdp_choice cudnn_is_acceptable get_device is_pinned"},
    {Trait::LeavesUnwritten,
     "_empty_affine_quantized _empty_per_channel_affine_quantized _grouped_mm _make_dep_token "
     "_resize_output empty empty_like empty_permuted empty_quantized empty_strided new_empty "
     "new_empty_strided resize resize_as resize_as_sparse set"},
    {Trait::BreaksTies, "argsort kthvalue median mode nanmedian sort topk"},
    {Trait::WritesByIndex,
     "_index_put_impl _unsafe_index_put _unsafe_masked_index_put_accumulate index_copy index_put "
     "max_unpool2d max_unpool3d put scatter"},
    {Trait::TakesNumbers, "add div divide floor_divide mul multiply sub subtract true_divide"},
    {Trait::Elementwise,
     "_add_relu _dirichlet_grad _standard_gamma_grad _to_copy abs acos acosh add addcdiv addcmul "
     "angle asin asinh atan atan2 atanh bitwise_and bitwise_not bitwise_or bitwise_xor ceil celu "
     "clamp clamp_max clamp_min clip complex copysign cos cosh deg2rad digamma div elu "
     "elu_backward eq erf erfc erfinv exp exp2 expm1 fake_quantize_per_tensor_affine "
     "fake_quantize_per_tensor_affine_cachemask float_power floor floor_divide fmax fmin fmod frac "
     "frexp gcd ge gelu gelu_backward gt hardshrink hardshrink_backward hardsigmoid "
     "hardsigmoid_backward hardswish hardswish_backward hardtanh hardtanh_backward heaviside hypot "
     "i0 igamma igammac infinitely_differentiable_gelu_backward isclose isfinite isinf isnan "
     "isneginf isposinf lcm ldexp le leaky_relu leaky_relu_backward lerp lgamma log log10 log1p "
     "log2 log_sigmoid logaddexp logaddexp2 logical_and logical_not logical_or logical_xor logit "
     "logit_backward lt masked_fill maximum minimum mish mish_backward mul mvlgamma nan_to_num ne "
     "neg nextafter polar polygamma pow rad2deg reciprocal relu relu6 remainder round rsqrt rsub "
     "selu sgn sigmoid sigmoid_backward sign signbit silu silu_backward sin sinc sinh softplus "
     "softplus_backward softshrink softshrink_backward special_entr special_i0e special_ndtr "
     "special_xlog1py sqrt square sub tan tanh tanh_backward threshold threshold_backward "
     "true_divide trunc where xlogy"},
    {Trait::RowByRow,
     "_log_softmax _log_softmax_backward_data _logcumsumexp _safe_softmax _softmax "
     "_softmax_backward_data amax amin aminmax argmax argmin cosine_similarity cummax cummin "
     "cumprod cumsum glu gru_cell layer_norm linalg_vector_norm linear log_softmax logcumsumexp "
     "logsumexp lstm_cell mean nanmean nansum native_layer_norm norm pairwise_distance prod "
     "rms_norm rnn_relu_cell rnn_tanh_cell softmax std std_mean sum var var_mean"},
    {Trait::Batched,
     "_adaptive_avg_pool2d _adaptive_avg_pool2d_backward _adaptive_avg_pool3d "
     "_adaptive_avg_pool3d_backward _cdist_forward _scaled_dot_product_flash_attention_for_cpu "
     "_upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_nearest_exact1d "
     "_upsample_nearest_exact2d _upsample_nearest_exact3d adaptive_avg_pool1d adaptive_avg_pool2d "
     "adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d avg_pool1d "
     "avg_pool2d avg_pool2d_backward avg_pool3d avg_pool3d_backward baddbmm bmm cdist col2im "
     "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d convolution "
     "grid_sampler grid_sampler_2d grid_sampler_2d_backward grid_sampler_3d "
     "grid_sampler_3d_backward group_norm im2col linalg_cholesky linalg_cond linalg_det "
     "linalg_eigvalsh linalg_householder_product linalg_inv linalg_lstsq linalg_matrix_exp "
     "linalg_matrix_power "
     "linalg_matrix_rank linalg_pinv linalg_slogdet linalg_solve linalg_solve_triangular "
     "linalg_svdvals logdet "
     "matrix_exp max_pool1d max_pool2d max_pool2d_with_indices max_pool3d max_pool3d_with_indices "
     "mkldnn_convolution reflection_pad1d_backward reflection_pad2d_backward "
     "reflection_pad3d_backward replication_pad1d_backward replication_pad2d_backward "
     "replication_pad3d_backward scaled_dot_product_attention slow_conv3d slow_conv_dilated2d "
     "slow_conv_dilated3d slow_conv_transpose2d slow_conv_transpose3d thnn_conv2d "
     "upsample_bicubic2d upsample_bilinear2d upsample_linear1d upsample_nearest1d "
     "upsample_nearest2d upsample_nearest3d upsample_trilinear3d"},
    {Trait::NeedsLayout,
     "_cdist_backward _convert_weight_to_int4pack_for_cpu _embedding_bag_backward "
     "_embedding_bag_per_sample_weights_backward _grouped_mm _int_mm _pdist_backward "
     "_pdist_forward _validate_sparse_bsc_tensor_args _validate_sparse_bsr_tensor_args "
     "_validate_sparse_compressed_tensor_args _validate_sparse_csc_tensor_args "
     "_validate_sparse_csr_tensor_args _weight_int4pack_mm_for_cpu _weight_int8pack_mm "
     "_weight_norm_differentiable_backward _weight_norm_interface_backward "
     "multi_margin_loss_backward multilabel_margin_loss_backward multilabel_margin_loss_forward "
     "nll_loss2d_backward quantize_per_channel slow_conv3d slow_conv3d_forward"},
    {Trait::InfersOrViews,
     "_reshape_copy _reshape_from_tensor _unsafe_view reshape unflatten view view_as view_copy"},
    {Trait::WrapperChecksShapes, "binary_cross_entropy binary_cross_entropy_with_logits"},
    {Trait::TakesLogarithms,
     "_log_softmax _logcumsumexp _safe_softmax _softmax cross_entropy_loss log_softmax "
     "logcumsumexp logsumexp softmax special_log_softmax special_logsumexp special_softmax"},
    {Trait::EpsOfDType, "_fused_rms_norm rms_norm"},
    {Trait::TakesHermitian, "cholesky linalg_cholesky linalg_eigvalsh"},
    {Trait::TakesTriangle, "_cholesky_solve_helper cholesky_inverse cholesky_solve"},
    // Straight-through estimates, staircases, PyTorch's own test markers, and functions of a basis
    // or at a constant rank.
    {Trait::OtherGradient,
     "_fake_quantize_learnable_per_channel_affine "
     "_fake_quantize_learnable_per_tensor_affine "
     "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams _foreach_round "
     "_fused_moving_avg_obs_fq_helper _fused_moving_avg_obs_fq_helper_functional _linalg_eigh "
     "_linalg_svd _test_ambiguous_defaults _test_autograd_multiple_dispatch "
     "_test_autograd_multiple_dispatch_view _test_autograd_multiple_dispatch_view_copy "
     "_test_check_tensor _test_functorch_fallback _test_optional_filled_intlist "
     "_test_optional_floatlist _test_optional_intlist _test_parallel_materialize "
     "_test_serialization_subcmul _test_string_default _test_warn_in_autograd "
     "eig fake_quantize_per_channel_affine "
     "fake_quantize_per_channel_affine_cachemask fake_quantize_per_tensor_affine "
     "fake_quantize_per_tensor_affine_cachemask fused_moving_avg_obs_fake_quant lift_fresh "
     "linalg_cholesky_ex linalg_eig linalg_eigh linalg_lstsq linalg_matrix_sqrth linalg_pinv "
     "linalg_svd lstsq nextafter pinverse round special_round svd symeig"},
    // Backward operators, whose saved arguments must move with their input, or fit it.
    {Trait::OtherGradient,
     "_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward _batch_norm_impl_index_backward "
     "_cdist_backward _log_softmax_backward_data _masked_softmax_backward _prelu_kernel_backward "
     "_slow_conv2d_backward _softmax_backward_data _upsample_bicubic2d_aa_backward "
     "_upsample_bilinear2d_aa_backward _upsample_lanczos2d_aa_backward "
     "_upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward "
     "_upsample_nearest_exact3d_backward adaptive_avg_pool3d_backward adaptive_max_pool2d_backward "
     "adaptive_max_pool3d_backward batch_norm_backward binary_cross_entropy_backward "
     "binary_cross_entropy_with_logits_backward cudnn_batch_norm_backward "
     "fractional_max_pool2d_backward fractional_max_pool3d_backward kl_div_backward "
     "l1_loss_backward log_sigmoid_backward masked_select_backward max_pool2d_backward "
     "max_pool2d_with_indices_backward max_pool3d_with_indices_backward mse_loss_backward "
     "native_batch_norm_backward native_group_norm_backward native_layer_norm_backward "
     "nll_loss2d_backward nll_loss_backward prelu_backward smooth_l1_loss_backward "
     "thnn_conv2d_backward unfold_backward upsample_nearest1d_backward upsample_nearest2d_backward "
     "upsample_nearest3d_backward"},
    {Trait::OneWorkspace,
     "_batch_norm_no_update _batch_norm_with_update _ctc_loss cudnn_batch_norm "
     "log_sigmoid_forward mkldnn_rnn_layer"},
    {Trait::TwoWorkspaces, "_cudnn_rnn"},
    {Trait::ThreeWorkspaces, "_embedding_bag _embedding_bag_forward_only embedding_bag"},
    {Trait::FourWorkspaces, "_batch_norm_impl_index"},
    {Trait::Attention,
     "_cudnn_attention_forward _efficient_attention_forward _flash_attention_forward "
     "_scaled_dot_product_cudnn_attention _scaled_dot_product_efficient_attention "
     "_scaled_dot_product_flash_attention"},
    {Trait::DoesInputOutput, "_print from_file"},
    {Trait::NeedsOtherBackend,
     "_cufft_clear_plan_cache _cufft_get_plan_cache_max_size _cufft_get_plan_cache_size "
     "_cufft_set_plan_cache_max_size _propagate_xla_data "
     "_scaled_dot_product_fused_attention_overrideable "
     "_scaled_dot_product_fused_attention_overrideable_backward "
     "convolution_backward_overrideable convolution_overrideable"},
    {Trait::TakesPointer,
     "_wrapped_linear_prepack _wrapped_quantized_linear_prepacked fbgemm_linear_fp16_weight "
     "fbgemm_linear_fp16_weight_fp32_activation fbgemm_linear_int8_weight "
     "fbgemm_linear_int8_weight_fp32_activation fbgemm_linear_quantize_weight "
     "fbgemm_pack_gemm_matrix_fp16 fbgemm_pack_quantized_matrix quantized_gru_cell "
     "quantized_lstm_cell quantized_rnn_relu_cell quantized_rnn_tanh_cell"},
    {Trait::NeedsMode,
     "_add_batch_dim _fw_primal_copy _make_dual_copy _remove_batch_dim get_gradients"},
};

struct KernelRow {
  std::string_view kernel;
  std::string_view operators;
};

/// PyTorch makes the kernels of each row from one template, so they share their faults.
constexpr KernelRow kKernelRows[] = {
    {"antialiased interpolation",
     "_upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_lanczos2d_aa"},
    {"antialiased interpolation's gradient",
     "_upsample_bicubic2d_aa_backward _upsample_bilinear2d_aa_backward "
     "_upsample_lanczos2d_aa_backward"},
    {"nearest interpolation", "upsample_nearest1d upsample_nearest2d upsample_nearest3d"},
    {"nearest-exact interpolation",
     "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d"},
    {"cummax or cummin", "cummax cummin"},
    {"_cummax_helper or _cummin_helper", "_cummax_helper _cummin_helper"},
    {"_fused_adam or _fused_adamw", "_fused_adam _fused_adamw"},
};

}  // namespace

std::string_view kernel_of(std::string_view name) {
  for (const auto& [kernel, operators] : kKernelRows) {
    for (const std::string_view member : pieces_of(operators, ' ')) {
      if (member == name) return kernel;
    }
  }
  return name;
}

Traits traits_of(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, Traits> table;
    for (const auto& [trait, operators] : kTraitRows) {
      for (const std::string_view name : pieces_of(operators, ' ')) {
        table[name].set(static_cast<std::size_t>(trait));
      }
    }
    return table;
  }();
  if (name.ends_with('_')) name.remove_suffix(1);
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : Traits();
}

}  // namespace atenfuzz
