// The operators that cut a tensor into pieces along one dimension.
#include <algorithm>
#include <cstdint>
#include <string_view>

#include "reference_impl/ops/shape/contents.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The most tensors that one call may return.
constexpr std::int64_t kMaxPieces = 1 << 12;

void admit_pieces(std::int64_t count) {
  if (count > kMaxPieces) decline("the call has too many outputs");
}

Outputs split_with_sizes(Call& call, const Tensor& self, const Integers& sizes, std::int64_t dim) {
  const int axis = existing_dim(self, dim);
  require_sizes(sizes);
  Tensors pieces;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    require(size <= self.shape[axis] - start, "the sizes do not add up to that of the dimension");
    pieces.push_back(strided::narrow(self, axis, start, size));
    start += size;
  }
  require(start == self.shape[axis], "the sizes do not add up to that of the dimension");
  return contents(call, pieces);
}

Outputs split(Call& call, const Tensor& self, std::int64_t split_size, std::int64_t dim) {
  const std::int64_t size = self.shape[existing_dim(self, dim)];
  require(split_size > 0 || (split_size == 0 && size == 0), "split_size is not positive");
  const std::int64_t full = size == 0 ? 0 : (size - 1) / split_size;
  admit_pieces(full);
  Integers sizes(full, split_size);
  sizes.push_back(size - (full * split_size));
  return split_with_sizes(call, self, sizes, dim);
}

/// The first pieces are longer by one, if the sections cannot be equal.
Outputs split_in_sections(Call& call, const Tensor& self, std::int64_t sections, std::int64_t dim) {
  const std::int64_t size = self.shape[existing_dim(self, dim)];
  require(sections > 0, "the number of pieces is not positive");
  admit_pieces(sections);
  Integers sizes(sections, size / sections);
  std::fill_n(sizes.begin(), size % sections, (size / sections) + 1);
  return split_with_sizes(call, self, sizes, dim);
}

/// There may be fewer chunks than were asked for, since all but the last are equal.
Outputs chunk(Call& call, const Tensor& self, std::int64_t chunks, std::int64_t dim) {
  const std::int64_t size = self.shape[existing_dim(self, dim)];
  require(chunks > 0, "the number of pieces is not positive");
  if (size == 0) return split_in_sections(call, self, chunks, dim);
  return split(call, self, ((size - 1) / chunks) + 1, dim);
}

/// Each piece is the Python slice from one index to the next, so the pieces may overlap.
Outputs split_at(Call& call, const Tensor& self, Integers indices, std::int64_t dim) {
  const int axis = existing_dim(self, dim);
  indices.push_back(INT64_MAX);
  Tensors pieces;
  std::int64_t start = 0;
  for (const std::int64_t index : indices) {
    const std::int64_t end = slice_bound(index, self.shape[axis]);
    pieces.push_back(strided::narrow(self, axis, start, std::max(end, start) - start));
    start = end;
  }
  return contents(call, pieces);
}

Outputs split_by_tensor(Call& call, const Tensor& self, const Tensor& cuts, std::int64_t dim) {
  require(cuts.dtype == DType::Int64 && cuts.rank() <= 1,
          "the indices are not an int64 number or vector");
  const View given = Operand(cuts).host_view();
  admit_pieces(given.count());
  Integers indices;
  for (std::int64_t i = 0; i < given.count(); ++i) indices.push_back(given.flat(i).integer());
  return cuts.rank() == 0 ? split_in_sections(call, self, indices[0], dim)
                          : split_at(call, self, indices, dim);
}

Outputs unbind(Call& call, const Tensor& self, std::int64_t dim) {
  const int axis = existing_dim(self, dim);
  admit_pieces(self.shape[axis]);
  Tensors pieces;
  for (std::int64_t i = 0; i < self.shape[axis]; ++i) {
    pieces.push_back(strided::select(self, axis, i));
  }
  return contents(call, pieces);
}

/// `vsplit`, `hsplit` and `dsplit`, which cut `dim`, or the only dimension of a vector.
void define_split_along(Registry& registry, std::string_view name, int dim, int lowest_rank) {
  const auto axis_of = [=](const Tensor& self) {
    require(self.rank() >= lowest_rank, "self has too few dimensions");
    return std::min(dim, self.rank() - 1);
  };
  const auto evenly = [=](Call& call, const Tensor& self, std::int64_t sections) {
    const int axis = axis_of(self);
    require(sections <= 0 || self.shape[axis] % sections == 0, "the sections cannot be equal");
    return split_in_sections(call, self, sections, axis);
  };
  const auto at_indices = [=](Call& call, const Tensor& self, const Integers& indices) {
    return split_at(call, self, indices, axis_of(self));
  };
  define_taking<Tensor, std::int64_t>(registry, name, "self sections", evenly, Writes::Whole);
  define_taking<Tensor, Integers>(registry, name, "self indices", at_indices, Writes::Whole);
}

}  // namespace

void define_split(Registry& registry) {
  define(registry, "split", "self split_size dim", split);
  define(registry, "split", "self split_size|split_sizes dim", split_with_sizes);
  define(registry, "split_with_sizes", "self split_sizes dim", split_with_sizes);
  define(registry, "chunk", "self chunks dim", chunk);
  define(registry, "tensor_split", "self sections dim", split_in_sections);
  define(registry, "tensor_split", "self indices dim", split_at);
  define(registry, "tensor_split", "self tensor_indices_or_sections dim", split_by_tensor);
  define(registry, "unbind", "self dim", unbind);
  define_split_along(registry, "vsplit", 0, 2);
  define_split_along(registry, "hsplit", 1, 1);
  define_split_along(registry, "dsplit", 2, 3);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
