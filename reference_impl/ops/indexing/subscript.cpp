// NumPy's advanced indexing: `self[indices]` is index, and `self[indices] = values` is index_put.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/indexing/index.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The integers that index one dimension.
struct Subscript {
  int dim;
  Shape shape;
  Integers entries;
};

bool is_mask(const Tensor& index) {
  return index.dtype == DType::Bool || index.dtype == DType::UInt8;
}

/// A mask stands for the coordinates of its true elements, one vector for each dimension.
void expand_mask(const Tensor& mask, Sizes covered, int dim, std::vector<Subscript>& subscripts) {
  require(std::ranges::equal(mask.shape, covered),
          "a mask does not have the shape that it indexes");
  const View flags = on_host(mask);
  const Selection found = where_nonzero(flags);
  for (int own = 0; own < mask.rank(); ++own) {
    Integers coordinates = found.positions;
    for (std::int64_t& each : coordinates) each = flags.index(each)[own];
    subscripts.push_back({dim + own, found.shape, std::move(coordinates)});
  }
}

std::vector<Subscript> read_subscripts(Call& call, const Tensor& self,
                                       const OptionalTensors& indices) {
  std::vector<Subscript> subscripts;
  int dim = 0;
  for (const std::optional<Tensor>& index : indices) {
    const bool masks = index && is_mask(*index);
    const int covered = masks ? index->rank() : 1;
    require(dim + covered <= self.rank(), "there are more indices than dimensions");
    if (masks) {
      if (index->dtype == DType::UInt8) call.may_reject(Exemption::Deprecated);
      expand_mask(*index, Sizes(self.shape).subspan(dim, covered), dim, subscripts);
    } else if (index) {
      require(is_index_dtype(index->dtype), "the index does not have an index dtype");
      if (index->dtype == DType::Int32 && call.release() < Release{2, 0}) {
        call.may_reject(Exemption::UndocumentedCall);
      }
      subscripts.push_back({dim, index->shape, entries_of(*index)});
    }
    dim += covered;
  }
  return subscripts;
}

/// A zero-dim mask indexes a new dimension of size one. Python adds that before it calls the
/// operator, which need not.
void add_masked_dims(Call& call, Tensor& self, OptionalTensors& indices) {
  int dim = 0;
  for (std::optional<Tensor>& index : indices) {
    const bool masks = index && is_mask(*index);
    if (masks && index->rank() == 0) {
      require(dim <= self.rank(), "there are more indices than dimensions");
      self = strided::unsqueeze(self, dim);
      index = strided::unsqueeze(*index, 0);
      call.may_reject(Exemption::UndocumentedCall);
    }
    dim += masks ? index->rank() : 1;
  }
}

/// The subscripts broadcast together. Their shape takes the place of the dimensions that they
/// index if those are adjacent, and otherwise comes first.
Selection subscripted(Call& call, Tensor self, OptionalTensors indices) {
  add_masked_dims(call, self, indices);
  std::vector<Subscript> subscripts = read_subscripts(call, self, indices);
  if (subscripts.empty()) call.may_reject(Exemption::UndocumentedCall);
  Shape common;
  for (const Subscript& subscript : subscripts) {
    const std::optional<Shape> shape = broadcast(common, subscript.shape);
    require(shape.has_value(), "the indices do not broadcast");
    common = *shape;
  }
  const bool are_adjacent =
      !subscripts.empty() && subscripts.back().dim - subscripts[0].dim < std::ssize(subscripts);
  const int first = are_adjacent ? subscripts[0].dim : 0;

  const Strides strides = contiguous_strides(self.shape);
  Shape shape;
  Strides steps;  // through self, for each dimension of the result that no subscript moves along
  for (int dim = 0; dim < self.rank(); ++dim) {
    if (std::ranges::count(subscripts, dim, &Subscript::dim) > 0) continue;
    shape.push_back(self.shape[dim]);
    steps.push_back(strides[dim]);
  }
  shape.insert(shape.begin() + first, common.begin(), common.end());
  steps.insert(steps.begin() + first, common.size(), 0);
  admit(shape);

  std::vector<View> entries;
  for (Subscript& subscript : subscripts) {
    subscript.entries =
        checked_entries(call, std::move(subscript.entries), self.shape[subscript.dim],
                        Negatives::Wrap, numel(shape) > 0);
    entries.push_back(View(std::as_bytes(Sizes(subscript.entries)).data(), DType::Int64,
                           subscript.shape, contiguous_strides(subscript.shape))
                          .broadcast_to(common));
  }
  return select_each(std::move(shape), [&](const Index& at) {
    std::int64_t position = 0;
    for (std::size_t dim = 0; dim < steps.size(); ++dim) position += at[dim] * steps[dim];
    Index in_common{};
    std::copy(at.begin() + first, at.end(), in_common.begin());
    for (std::size_t i = 0; i < subscripts.size(); ++i) {
      position += entries[i][in_common].integer() * strides[subscripts[i].dim];
    }
    return position;
  });
}

/// The same, for a caller that vouches for its indices.
Selection subscripted_unsafely(Call& call, const Tensor& self, const OptionalTensors& indices) {
  try {
    return subscripted(call, self, indices);
  } catch (const Rejection&) {
    leave_unspecified(Exemption::BrokenAssumption);
  }
}

ExpectedTensor index_tensor(Call& call, const Tensor& self, const OptionalTensors& indices) {
  return read_selected(call, on_host(self), subscripted(call, self, indices));
}

ExpectedTensor unsafe_index(Call& call, const Tensor& self, const OptionalTensors& indices) {
  for (const std::optional<Tensor>& index : indices) {
    require(!index || !is_mask(*index), "an index is a mask");
  }
  return read_selected(call, on_host(self), subscripted_unsafely(call, self, indices));
}

Outputs index_put(Call& call, const Tensor& self, const OptionalTensors& indices,
                  const Tensor& values, bool accumulate, bool unsafe) {
  const Selection selection =
      unsafe ? subscripted_unsafely(call, self, indices) : subscripted(call, self, indices);
  if (values.dtype != self.dtype) {
    // A single value may be taken as a number, as it is in `self[mask] = 1`.
    require(values.numel() == 1, "self and values differ in dtype");
    call.may_reject(Exemption::UndocumentedPromotion);
  }
  // An assignment drops leading dimensions of size one, which the operator may not.
  Operand given = values;
  while (given.shape.size() > selection.shape.size() && given.shape[0] == 1) {
    given.shape = given.shape.subspan(1);
    given.strides = given.strides.subspan(1);
    call.may_reject(Exemption::UndocumentedCall);
  }
  require(broadcast(given.shape, selection.shape) == selection.shape,
          "values does not broadcast to what is indexed");
  const View source = on_host(given).broadcast_to(selection.shape);
  return accumulate ? outputs_of(combine_selected(call, on_host(self), selection, source))
                    : write_selected(call, on_host(self), selection, source);
}

Outputs unsafe_index_put(Call& call, const Tensor& self, const OptionalTensors& indices,
                         const Tensor& values, bool accumulate) {
  return index_put(call, self, indices, values, accumulate, true);
}

}  // namespace

void define_subscript(Registry& registry) {
  define(registry, "index", "self indices", index_tensor);
  define(registry, "_unsafe_index", "self indices", unsafe_index);
  define(registry, "index_put", "self indices values accumulate unsafe", index_put);
  define(registry, "_unsafe_index_put", "self indices values accumulate", unsafe_index_put);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
