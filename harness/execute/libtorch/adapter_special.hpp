// Part of the adapter: reads sparse, quantized and nested tensors as dense ones.
#pragma once

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <vector>

#include "adapter_storage.hpp"

#if __has_include(<ATen/ops/_validate_sparse_coo_tensor_args.h>)
#include <ATen/ops/_validate_sparse_coo_tensor_args.h>
#endif
#if TORCH_SINCE(1, 13)
#include <ATen/ops/_validate_sparse_compressed_tensor_args.h>
#endif

namespace atenfuzz::adapter {

inline Form form_of(const at::Tensor& tensor) {
  if (tensor.is_quantized()) return Form::Quantized;
#if TORCH_SINCE(1, 12)
  if (tensor.is_nested()) return Form::Nested;
#endif
  if (tensor.is_sparse()) return Form::Coo;
  return tensor.layout() == c10::kStrided || tensor.is_mkldnn() ? Form::Strided : Form::Compressed;
}

/// Throws unless a sparse tensor's indices fit it. Nothing may be assumed of one whose do not.
inline void validate_sparse(const at::Tensor& tensor) {
  if (tensor.is_sparse()) {
#if TORCH_SINCE(2, 2)
    at::_validate_sparse_coo_tensor_args(tensor._indices(), tensor._values(), tensor.sizes(),
                                         tensor.is_coalesced());
#else
    at::_validate_sparse_coo_tensor_args(tensor._indices(), tensor._values(), tensor.sizes());
#endif
    return;
  }
#if TORCH_SINCE(1, 13)
  const bool is_by_row = tensor.layout() == c10::kSparseCsr || tensor.layout() == c10::kSparseBsr;
  at::_validate_sparse_compressed_tensor_args(
      is_by_row ? tensor.crow_indices() : tensor.ccol_indices(),
      is_by_row ? tensor.col_indices() : tensor.row_indices(), tensor.values(), tensor.sizes(),
      tensor.layout());
#else
  TORCH_CHECK_NOT_IMPLEMENTED(false, "this release cannot validate a compressed tensor");
#endif
}

inline at::Tensor joined_components(const at::Tensor& nested, Form& form) {
  std::vector<at::Tensor> parts = nested.unbind();
  const auto has_other_shape = [&](const at::Tensor& part) {
    return part.sizes() != parts.front().sizes();
  };
  if (std::ranges::any_of(parts, has_other_shape)) form = Form::Ragged;
  for (at::Tensor& part : parts)
    part = form == Form::Ragged ? part.reshape({-1}) : part.unsqueeze(0);
  return at::cat(parts);
}

/// An unchecked view may. So does one with several elements in a byte, by this count.
inline bool leaves_storage(const at::Tensor& quantized) {
  auto last = static_cast<double>(quantized.storage_offset());  // as an integer it could overflow
  for (std::int64_t dim = 0; dim < quantized.dim(); ++dim)
    last +=
        static_cast<double>(quantized.size(dim) - 1) * static_cast<double>(quantized.stride(dim));
  const std::size_t held = quantized.storage().nbytes() / quantized.element_size();
  return quantized.numel() > 0 && last >= static_cast<double>(held);
}

/// An undefined tensor if this one cannot be read. It may refine `form`.
inline at::Tensor dense_copy(const at::Tensor& tensor, Form& form) try {
  constexpr std::int64_t kMostElements = 1 << 20;
  const at::NoGradGuard no_gradients;
  if (tensor.is_meta() || tensor.numel() > kMostElements) return {};
  if (form == Form::Quantized) return leaves_storage(tensor) ? at::Tensor() : tensor.dequantize();
  if (form == Form::Nested) return joined_components(tensor, form);
  try {
    validate_sparse(tensor);
  } catch (const c10::Error& error) {
    // An index of an unusual dtype may be one that the check itself lacks.
    if (dynamic_cast<const c10::NotImplementedError*>(&error) == nullptr) form = Form::Malformed;
    return {};
  }
  return tensor.to_dense();
} catch (const std::exception&) {
  return {};
}

}  // namespace atenfuzz::adapter
