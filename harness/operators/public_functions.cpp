#include "harness/operators/public_functions.hpp"

#include <array>
#include <unordered_map>

#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

struct PublicRow {
  std::string_view function;  // if it ends in a dot, the operator's own name follows
  std::string_view operators;
  std::string_view arguments;
};

/// Names are exact. A function is public if it has documentation in 2.14.1.
constexpr PublicRow kPublicRows[] = {
    {"torch.",
     "_assert_async _foreach_abs _foreach_acos _foreach_asin _foreach_atan _foreach_ceil "
     "_foreach_cos _foreach_cosh _foreach_erf _foreach_erfc _foreach_exp _foreach_expm1 "
     "_foreach_floor _foreach_frac _foreach_lgamma _foreach_log _foreach_log10 _foreach_log1p "
     "_foreach_log2 _foreach_neg _foreach_reciprocal _foreach_round _foreach_sigmoid _foreach_sin "
     "_foreach_sinh _foreach_sqrt _foreach_tan _foreach_tanh _foreach_trunc abs absolute acos "
     "acosh add addbmm addcdiv addcmul addmm addmv addr adjoint alias_copy all allclose amax amin "
     "aminmax angle any arange arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin "
     "argsort argwhere as_strided as_strided_copy as_strided_scatter asin asinh atan atan2 atanh "
     "atleast_1d atleast_2d atleast_3d baddbmm bartlett_window bernoulli bincount bitwise_and "
     "bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor blackman_window "
     "block_diag bmm broadcast_tensors broadcast_to bucketize can_cast cartesian_prod cat cdist "
     "ceil chain_matmul cholesky_inverse cholesky_solve chunk clamp clamp_max clamp_min clip "
     "clone col_indices_copy column_stack combinations complex concat concatenate conj "
     "conj_physical copysign corrcoef cos cosh count_nonzero cov cross crow_indices_copy cummax "
     "cummin cumprod cumsum cumulative_trapezoid deg2rad dequantize det detach_copy diag "
     "diag_embed diagflat diagonal diagonal_copy diagonal_scatter diff digamma dist div divide "
     "dot dsplit dstack einsum empty empty_like empty_permuted empty_strided eq equal erf erfc "
     "erfinv exp exp2 expand_copy expm1 eye fake_quantize_per_channel_affine "
     "fake_quantize_per_tensor_affine fix flatten flip fliplr flipud float_power floor "
     "floor_divide fmax fmin fmod frac frexp full full_like gather gcd ge geqrf ger gradient "
     "greater greater_equal gt hamming_window hann_window hash_tensor heaviside histc histogram "
     "histogramdd hsplit hspmm hstack hypot i0 igamma igammac imag index_add index_copy "
     "index_reduce index_select indices_copy inner inverse is_complex is_conj is_floating_point "
     "is_inference is_nonzero isclose isfinite isin isinf isnan isneginf isposinf isreal istft "
     "kaiser_window kron kthvalue lcm ldexp le lerp less less_equal lgamma linspace log log10 "
     "log1p log2 logaddexp logaddexp2 logcumsumexp logdet logical_and logical_not logical_or "
     "logical_xor logit logspace logsumexp lt lu_solve lu_unpack masked_select matmul matrix_exp "
     "matrix_power max maximum mean median meshgrid min minimum mm mode moveaxis movedim msort "
     "mul multinomial multiply mv mvlgamma nan_to_num nanmean nanmedian nanquantile nansum narrow "
     "narrow_copy ne neg negative nextafter nonzero nonzero_static norm normal not_equal numel "
     "ones ones_like orgqr ormqr outer permute permute_copy pinverse poisson polar polygamma "
     "positive pow prod promote_types quantile quantize_per_channel quantize_per_tensor "
     "quantize_per_tensor_dynamic quantized_batch_norm quantized_max_pool1d quantized_max_pool2d "
     "rad2deg rand rand_like randint randint_like randn randn_like randperm range ravel real "
     "reciprocal remainder renorm repeat_interleave reshape resolve_conj resolve_neg result_type "
     "roll rot90 round row_stack rsqrt rsub scatter scatter_add scatter_reduce searchsorted "
     "segment_reduce select select_copy select_scatter sgn sigmoid sign signbit sin sinc sinh "
     "slice_copy slice_scatter slogdet smm sort sparse_bsc_tensor sparse_bsr_tensor "
     "sparse_compressed_tensor sparse_coo_tensor sparse_csc_tensor sparse_csr_tensor split "
     "split_copy split_with_sizes_copy sqrt square squeeze squeeze_copy sspaddmm stack std "
     "std_mean stft sub subtract sum svd swapaxes swapdims t t_copy take take_along_dim tan tanh "
     "tensor_split tensordot tile topk trace transpose transpose_copy trapezoid trapz "
     "triangular_solve tril tril_indices triu triu_indices true_divide trunc unbind unbind_copy "
     "unflatten unfold_copy unique_consecutive unsafe_chunk unsafe_split unsqueeze unsqueeze_copy "
     "values_copy vander var var_mean vdot view_as_complex view_as_complex_copy view_as_real "
     "view_as_real_copy view_copy vsplit vstack where xlogy zeros zeros_like"},
    {"torch.fft.",
     "fft_fft fft_fft2 fft_fftfreq fft_fftn fft_fftshift fft_hfft fft_hfft2 fft_hfftn fft_ifft "
     "fft_ifft2 fft_ifftn fft_ifftshift fft_ihfft fft_ihfft2 fft_ihfftn fft_irfft fft_irfft2 "
     "fft_irfftn fft_rfft fft_rfft2 fft_rfftfreq fft_rfftn"},
    {"torch.linalg.",
     "linalg_cholesky linalg_cholesky_ex linalg_cond linalg_cross linalg_det linalg_diagonal "
     "linalg_eig linalg_eigh linalg_eigvals linalg_eigvalsh linalg_householder_product linalg_inv "
     "linalg_inv_ex linalg_ldl_factor linalg_ldl_factor_ex linalg_ldl_solve linalg_lstsq "
     "linalg_lu linalg_lu_factor linalg_lu_factor_ex linalg_lu_solve linalg_matmul "
     "linalg_matrix_exp linalg_matrix_norm linalg_matrix_power linalg_matrix_rank "
     "linalg_matrix_sqrth linalg_multi_dot linalg_norm linalg_pinv linalg_polar linalg_qr "
     "linalg_slogdet linalg_solve linalg_solve_ex linalg_solve_triangular linalg_svd "
     "linalg_svdvals linalg_tensorinv linalg_tensorsolve linalg_vander linalg_vecdot "
     "linalg_vector_norm"},
    {"torch.special.",
     "special_airy_ai special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1 "
     "special_chebyshev_polynomial_t special_chebyshev_polynomial_u "
     "special_chebyshev_polynomial_v special_chebyshev_polynomial_w special_digamma special_entr "
     "special_erf special_erfc special_erfcx special_erfinv special_exp2 special_expit "
     "special_expm1 special_gammainc special_gammaincc special_gammaln "
     "special_hermite_polynomial_h special_hermite_polynomial_he special_i0 special_i0e "
     "special_i1 special_i1e special_laguerre_polynomial_l special_legendre_polynomial_p "
     "special_log1p special_log_ndtr special_log_softmax special_logit special_logsumexp "
     "special_modified_bessel_i0 special_modified_bessel_i1 special_modified_bessel_k0 "
     "special_modified_bessel_k1 special_multigammaln special_ndtr special_ndtri "
     "special_polygamma special_psi special_round special_scaled_modified_bessel_k0 "
     "special_scaled_modified_bessel_k1 special_shifted_chebyshev_polynomial_t "
     "special_shifted_chebyshev_polynomial_u special_shifted_chebyshev_polynomial_v "
     "special_shifted_chebyshev_polynomial_w special_sinc special_softmax "
     "special_spherical_bessel_j0 special_xlog1py special_xlogy special_zeta"},
    {".",
     "cauchy chalf coalesce col_indices contiguous copy crow_indices dense_dim detach dim expand "
     "expand_as exponential fill fill_diagonal geometric get_device index_fill index_put indices "
     "int_repr is_coalesced is_contiguous is_leaf is_neg is_pinned is_set_to is_signed item "
     "log_normal mH mT masked_fill masked_scatter new_empty new_empty_strided new_full new_ones "
     "new_zeros pin_memory put q_per_channel_axis q_per_channel_scales q_per_channel_zero_points "
     "q_scale q_zero_point qscheme random record_stream repeat requires_grad reshape_as resize "
     "resize_as retain_grad retains_grad set size sparse_dim sparse_mask sparse_resize "
     "sparse_resize_and_clear storage_offset stride sum_to_size to to_dense to_mkldnn "
     "to_padded_tensor to_sparse to_sparse_bsc to_sparse_bsr to_sparse_csc to_sparse_csr type_as "
     "unfold uniform values view view_as zero"},
    {"F.",
     "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d avg_pool1d avg_pool2d "
     "avg_pool3d bilinear binary_cross_entropy binary_cross_entropy_with_logits celu "
     "channel_shuffle conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d "
     "conv_transpose3d cosine_embedding_loss cosine_similarity ctc_loss elu gelu glu group_norm "
     "hardshrink hardsigmoid hardswish hardtanh hinge_embedding_loss huber_loss kl_div l1_loss "
     "layer_norm leaky_relu linear log_softmax margin_ranking_loss max_pool1d "
     "max_pool1d_with_indices max_pool2d max_pool2d_with_indices max_pool3d "
     "max_pool3d_with_indices mish mse_loss multi_margin_loss multilabel_margin_loss "
     "native_channel_shuffle nll_loss one_hot pad pairwise_distance pdist pixel_shuffle "
     "pixel_unshuffle prelu relu relu6 rms_norm rrelu scaled_dot_product_attention selu silu "
     "smooth_l1_loss soft_margin_loss softmax softplus softshrink threshold triplet_margin_loss"},
    {"F.", "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
     "self output_size return_indices=True"},
    {"F.affine_grid", "affine_grid_generator"},
    {"F.", "alpha_dropout dropout feature_alpha_dropout", "input p train"},
    {"F.", "batch_norm", "input running_mean running_var weight bias training momentum eps"},
    {"F.", "instance_norm",
     "input running_mean running_var weight bias use_input_stats momentum eps"},
    {"F.fold", "col2im"},
    {"F.unfold", "im2col"},
    {"F.pad", "constant_pad_nd", "self pad value=value"},
    {"F.pad", "reflection_pad1d reflection_pad2d reflection_pad3d", "self padding mode='reflect'"},
    {"F.pad", "replication_pad1d replication_pad2d replication_pad3d",
     "self padding mode='replicate'"},
    {"F.cross_entropy", "cross_entropy_loss"},
    {"F.nll_loss", "nll_loss2d nll_loss_nd"},
    {"F.logsigmoid", "log_sigmoid"},
    {"F.", "embedding",
     "indices weight padding_idx=padding_idx scale_grad_by_freq=scale_grad_by_freq"},
    {"F.", "embedding_bag",
     "indices weight offsets mode=mode scale_grad_by_freq=scale_grad_by_freq "
     "per_sample_weights=per_sample_weights include_last_offset=include_last_offset "
     "padding_idx=padding_idx"},
    {"F.", "fractional_max_pool2d fractional_max_pool3d",
     "self kernel_size output_size return_indices=True _random_samples=random_samples"},
    {"F.grid_sample", "grid_sampler grid_sampler_2d grid_sampler_3d"},
    {"F.", "max_unpool2d max_unpool3d", "self indices kernel_size=1 output_size=output_size"},
    {"F.", "poisson_nll_loss", "input target log_input full eps=eps reduction=reduction"},
    {"F.interpolate", "upsample_nearest1d upsample_nearest2d upsample_nearest3d",
     "self input size=output_size scale_factor=scale_factors"},
    {"F.interpolate",
     "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
     "self input size=output_size scale_factor=scale_factors mode='nearest-exact'"},
    {"F.interpolate", "upsample_linear1d",
     "self input size=output_size scale_factor=scale_factors mode='linear' "
     "align_corners=align_corners"},
    {"F.interpolate", "upsample_bilinear2d",
     "self input size=output_size scale_factor=scale_factors mode='bilinear' "
     "align_corners=align_corners"},
    {"F.interpolate", "upsample_trilinear3d",
     "self input size=output_size scale_factor=scale_factors mode='trilinear' "
     "align_corners=align_corners"},
    {"F.interpolate", "upsample_bicubic2d",
     "self input size=output_size scale_factor=scale_factors mode='bicubic' "
     "align_corners=align_corners"},
    {"F.interpolate", "_upsample_bilinear2d_aa",
     "self input size=output_size scale_factor=scale_factors mode='bilinear' "
     "align_corners=align_corners antialias=True"},
    {"F.interpolate", "_upsample_bicubic2d_aa",
     "self input size=output_size scale_factor=scale_factors mode='bicubic' "
     "align_corners=align_corners antialias=True"},
    {"F.interpolate", "_upsample_lanczos2d_aa",
     "self input size=output_size scale_factor=scale_factors mode='lanczos' "
     "align_corners=align_corners antialias=True"},
    {"torch.unique", "_unique2 unique_dim",
     "self sorted=sorted return_inverse=True return_counts=True dim=dim"},
    {"torch.sparse.sampled_addmm", "sparse_sampled_addmm"},
    {"torch.sparse.mm", "_sparse_mm"},
    {"torch.sparse.addmm", "_sparse_addmm"},
    {"torch.sparse.sum", "_sparse_sum"},
    {"torch.nested.as_nested_tensor", "_nested_tensor_from_tensor_list", "list"},
    {"torch.nn.utils.rnn.", "pad_sequence"},
    {"",
     "__and__ __lshift__ __or__ __rshift__ __xor__ _adaptive_avg_pool2d _adaptive_avg_pool3d "
     "_cdist_forward _fused_adagrad _fused_adam _fused_adamw _fused_sgd _log_softmax "
     "_pack_padded_sequence _pad_packed_sequence _softmax _sparse_log_softmax _sparse_softmax "
     "_to_copy _weight_norm convolution gru gru_cell index lstm lstm_cell matrix_H "
     "native_batch_norm native_group_norm native_layer_norm numpy_T rnn_relu rnn_relu_cell "
     "rnn_tanh rnn_tanh_cell slice split_with_sizes"},
};

}  // namespace

std::optional<PublicFunction> public_function_of(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const PublicRow*> table;
    for (const PublicRow& row : kPublicRows) {
      for (const std::string_view op : pieces_of(row.operators, ' ')) table.emplace(op, &row);
    }
    return table;
  }();
  const bool is_in_place = name.ends_with('_') && !name.ends_with("__");
  const auto found = by_name.find(name.substr(0, name.size() - (is_in_place ? 1 : 0)));
  if (found == by_name.end()) return std::nullopt;
  const auto& [function, operators, arguments] = *found->second;
  if (!function.ends_with('.')) return PublicFunction{std::string(function), arguments};
  if (is_in_place && !name.starts_with('_')) return PublicFunction{'.' + std::string(name)};
  if (is_one_of(function, {"torch.fft.", "torch.linalg.", "torch.special."}))
    name.remove_prefix(name.find('_') + 1);
  return PublicFunction{std::string(function).append(name), arguments};
}

std::optional<Enumeration> enumeration_of(std::string_view parameter) {
  using Three = std::array<std::string_view, 3>;
  static constexpr Three kReductions = {"none", "mean", "sum"};
  static constexpr Three kInterpolations = {"bilinear", "nearest", "bicubic"};
  static constexpr Three kPaddings = {"zeros", "border", "reflection"};
  static constexpr Three kBagModes = {"sum", "mean", "max"};
  if (parameter == "reduction") return Enumeration{parameter, kReductions};
  if (parameter == "interpolation_mode") return Enumeration{"mode", kInterpolations};
  if (parameter == "padding_mode") return Enumeration{parameter, kPaddings};
  if (parameter == "mode") return Enumeration{parameter, kBagModes};
  return std::nullopt;
}

}  // namespace atenfuzz
