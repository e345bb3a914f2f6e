// Computes in stages, for formulas in which many elements share a sum. The result of a stage keeps
// its errors, and is read by row-major position.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "reference_impl/ops/layer.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

/// The result of a stage, where kernels can read it for as long as its workspace lives.
struct Staged {
  const Element* elements = nullptr;
  std::int64_t count = 0;

  ATENFUZZ_HOST_DEVICE const Element& operator[](std::int64_t position) const {
    return elements[position];
  }
};

/// Divides the positions of an array of shape `[outer, middle, inner]` into parts of one size.
class Partition {
 public:
  /// Each part is a line along the middle dimension.
  static Partition lines(std::int64_t outer, std::int64_t middle, std::int64_t inner = 1) {
    return {outer, middle, inner, true};
  }
  /// Each part is a slice across it.
  static Partition slices(std::int64_t outer, std::int64_t middle, std::int64_t inner = 1) {
    return {outer, middle, inner, false};
  }

  /// The same, for the array whose middle dimension is `dim` of a shape.
  static Partition lines(Sizes shape, int dim);
  static Partition slices(Sizes shape, int dim);

  ATENFUZZ_HOST_DEVICE std::int64_t count() const { return is_lines_ ? outer_ * inner_ : middle_; }
  ATENFUZZ_HOST_DEVICE std::int64_t size() const { return is_lines_ ? middle_ : outer_ * inner_; }

  /// The part that a position is in.
  ATENFUZZ_HOST_DEVICE std::int64_t of(std::int64_t position) const {
    const std::int64_t row = position / inner_;
    return is_lines_ ? (row / middle_ * inner_) + (position % inner_) : row % middle_;
  }

  /// The position of a part's i-th member.
  ATENFUZZ_HOST_DEVICE std::int64_t member(std::int64_t part, std::int64_t i) const {
    const std::int64_t line = is_lines_ ? part : i;
    const std::int64_t slice = is_lines_ ? i : part;
    return (((line / inner_ * middle_) + slice) * inner_) + (line % inner_);
  }

 private:
  Partition(std::int64_t outer, std::int64_t middle, std::int64_t inner, bool is_lines)
      : outer_(outer), middle_(middle), inner_(inner), is_lines_(is_lines) {}

  std::int64_t outer_;
  std::int64_t middle_;
  std::int64_t inner_;
  bool is_lines_;
};

template <class Kernel>
struct Staging {
  Kernel kernel;
  Element* elements;

  ATENFUZZ_HOST_DEVICE void operator()(const Index& /*at*/, std::int64_t position) const {
    elements[position] = kernel(position);
  }
};

class Workspace {
 public:
  Workspace(Call& call, DType dtype) : call_(call), dtype_(dtype) {}

  /// That of every stage.
  [[nodiscard]] DType dtype() const { return dtype_; }

  /// A stage of `Element kernel(std::int64_t position)`, which reads about `reads` elements.
  template <class Kernel>
  Staged map(std::int64_t count, const Kernel& kernel, std::int64_t reads = 1) {
    const std::span<Element> elements = reserve(count, reads);
    Device& device = call_.device();
    device.launch(IndexSpace(Sizes(&count, 1)), Staging<Kernel>{kernel, device.output(elements)});
    return {device.input(std::span<const Element>(elements)), count};
  }

  Staged read(const Tensor& tensor) { return read(tensor, tensor.shape); }
  /// The tensor broadcasts to the shape.
  Staged read(const Tensor& tensor, Sizes shape);
  /// A tensor that is not given is full of `absent`.
  Staged read(const OptionalTensor& tensor, Sizes shape, int absent);

  Staged product(const Staged& a, const Staged& b);

  /// One element for each part.
  Staged reduce(const Staged& terms, const Partition& parts, bool averages);
  Staged sum(const Staged& terms, const Partition& parts) { return reduce(terms, parts, false); }
  Staged mean(const Staged& terms, const Partition& parts) { return reduce(terms, parts, true); }

  ExpectedTensor output(const Staged& stage, Shape shape) {
    return output(stage, std::move(shape), dtype_);
  }
  ExpectedTensor output(const Staged& stage, Shape shape, DType dtype);

 private:
  std::span<Element> reserve(std::int64_t count, std::int64_t reads);

  Call& call_;
  DType dtype_;
  std::deque<std::vector<Element>> stages_;
};

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
