#include "reference_impl/dispatch/names.hpp"

#include <algorithm>
#include <array>

namespace atenfuzz::reference {
namespace {

struct Alias {
  std::string_view name;
  std::string_view base;
};

constexpr auto kAliases = std::to_array<Alias>({
    {"__and__", "bitwise_and"},
    {"__iand__", "bitwise_and_"},
    {"__ior__", "bitwise_or_"},
    {"__ixor__", "bitwise_xor_"},
    {"__or__", "bitwise_or"},
    {"__xor__", "bitwise_xor"},
    {"_aminmax", "aminmax"},
    {"_cdist_forward", "cdist"},
    {"_conj", "conj_physical"},
    {"_conj_copy", "conj_physical"},
    {"_conj_physical", "conj_physical"},
    {"_embedding_bag_forward_only", "_embedding_bag"},
    {"_index_put_impl", "index_put"},
    {"_linalg_eigvals", "linalg_eigvals"},
    {"_logcumsumexp", "logcumsumexp"},
    {"_lu_with_info", "linalg_lu_factor_ex"},
    {"_reshape_copy", "reshape"},
    {"_to_copy", "to"},
    {"_unsafe_view", "view"},
    {"_weight_norm_differentiable_backward", "_weight_norm_interface_backward"},
    {"absolute", "abs"},
    {"alias_copy", "alias"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"argwhere", "nonzero"},
    {"as_strided_copy", "as_strided"},
    {"broadcast_to", "expand"},
    {"cholesky", "linalg_cholesky"},
    {"clip", "clamp"},
    {"concat", "cat"},
    {"concatenate", "cat"},
    {"conj", "conj_physical"},
    {"det", "linalg_det"},
    {"detach", "alias"},
    {"detach_copy", "alias"},
    {"diagonal_copy", "diagonal"},
    {"divide", "div"},
    {"expand_copy", "expand"},
    {"fake_quantize_per_channel_affine_cachemask_backward",
     "fake_quantize_per_tensor_affine_cachemask_backward"},
    {"fft_fft2", "fft_fftn"},
    {"fft_hfft2", "fft_hfftn"},
    {"fft_ifft2", "fft_ifftn"},
    {"fft_ihfft2", "fft_ihfftn"},
    {"fft_irfft2", "fft_irfftn"},
    {"fft_rfft2", "fft_rfftn"},
    {"fix", "trunc"},
    {"ger", "outer"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"infinitely_differentiable_gelu_backward", "gelu_backward"},
    {"inverse", "linalg_inv"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"lift_fresh", "alias"},
    {"lift_fresh_copy", "alias"},
    {"linalg_diagonal", "diagonal"},
    {"linalg_matmul", "matmul"},
    {"lu_solve", "linalg_lu_solve"},
    {"mH", "adjoint"},
    {"matrix_exp", "linalg_matrix_exp"},
    {"matrix_power", "linalg_matrix_power"},
    {"moveaxis", "movedim"},
    {"multiply", "mul"},
    {"narrow_copy", "narrow"},
    {"native_channel_shuffle", "channel_shuffle"},
    {"negative", "neg"},
    {"normal_functional", "normal"},
    {"not_equal", "ne"},
    {"orgqr", "linalg_householder_product"},
    {"permute_copy", "permute"},
    {"pinverse", "linalg_pinv"},
    {"powsum", "linalg__powsum"},
    {"resolve_conj", "clone"},
    {"resolve_neg", "clone"},
    {"row_stack", "vstack"},
    {"select_copy", "select"},
    {"slice_copy", "slice"},
    {"slogdet", "linalg_slogdet"},
    {"special_digamma", "digamma"},
    {"special_erf", "erf"},
    {"special_erfc", "erfc"},
    {"special_erfinv", "erfinv"},
    {"special_exp2", "exp2"},
    {"special_expit", "sigmoid"},
    {"special_expm1", "expm1"},
    {"special_gammainc", "igamma"},
    {"special_gammaincc", "igammac"},
    {"special_gammaln", "lgamma"},
    {"special_i0", "i0"},
    {"special_log1p", "log1p"},
    {"special_log_softmax", "log_softmax"},
    {"special_logit", "logit"},
    {"special_logsumexp", "logsumexp"},
    {"special_modified_bessel_i0", "i0"},
    {"special_modified_bessel_i1", "special_i1"},
    {"special_multigammaln", "mvlgamma"},
    {"special_polygamma", "polygamma"},
    {"special_psi", "digamma"},
    {"special_round", "round"},
    {"special_sinc", "sinc"},
    {"special_softmax", "softmax"},
    {"special_xlogy", "xlogy"},
    {"split_copy", "split"},
    {"split_with_sizes_copy", "split_with_sizes"},
    {"squeeze_copy", "squeeze"},
    {"subtract", "sub"},
    {"swapaxes", "transpose"},
    {"swapdims", "transpose"},
    {"sym_is_contiguous", "is_contiguous"},
    {"sym_numel", "numel"},
    {"sym_size", "size"},
    {"sym_storage_offset", "storage_offset"},
    {"sym_stride", "stride"},
    {"t_copy", "t"},
    {"transpose_copy", "transpose"},
    {"trapz", "trapezoid"},
    {"type_as", "to"},
    {"unbind_copy", "unbind"},
    {"unfold_copy", "unfold"},
    {"unsafe_chunk", "chunk"},
    {"unsafe_split", "split"},
    {"unsafe_split_with_sizes", "split_with_sizes"},
    {"unsqueeze_copy", "unsqueeze"},
    {"view_as_complex_copy", "view_as_complex"},
    {"view_as_real_copy", "view_as_real"},
    {"view_copy", "reshape"},
});

std::string_view resolve_alias(std::string_view name) {
  const auto* alias = std::ranges::find(kAliases, name, &Alias::name);
  return alias == kAliases.end() ? name : alias->base;
}

}  // namespace

ParsedName parse_name(std::string_view name) {
  constexpr std::string_view kForeach = "_foreach_";
  const bool is_foreach = name.starts_with(kForeach);
  if (is_foreach) name.remove_prefix(kForeach.size());
  name = resolve_alias(name);  // that of an augmented assignment is an in-place form
  const bool is_in_place = name.ends_with('_') && !name.ends_with("__");
  if (is_in_place) name = resolve_alias(name.substr(0, name.size() - 1));
  return {name, is_in_place, is_foreach};
}

}  // namespace atenfuzz::reference
