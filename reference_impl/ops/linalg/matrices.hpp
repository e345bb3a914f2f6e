// What the operators of linear algebra share. Their results are not unique, or are only as accurate
// as the input is well conditioned, so each is judged by a property, matrix by matrix.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "reference_impl/core/spectrum.hpp"
#include "reference_impl/ops/define.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

using linalg::Matrix;
using linalg::Triangle;

/// An output that has, for each matrix, a matrix, a vector or a number.
struct OutputPart {
  DType dtype;
  Shape batch;
  Shape own;
};

/// An argument that is a matrix or a batch of them, in host memory.
class Matrices {
 public:
  /// A matrix of which nothing is promised is excused. With no `call`, that ends the whole call.
  explicit Matrices(const Tensor& tensor, Call* call = nullptr);
  static Matrices square(const Tensor& tensor, Call* call = nullptr);

  [[nodiscard]] DType dtype() const { return tensor_.dtype; }
  [[nodiscard]] Shape batch() const { return {tensor_.shape.begin(), tensor_.shape.end() - 2}; }
  [[nodiscard]] std::int64_t count() const { return numel(batch()); }
  [[nodiscard]] std::int64_t rows() const { return tensor_.shape[tensor_.rank() - 2]; }
  [[nodiscard]] std::int64_t columns() const { return tensor_.shape.back(); }
  Matrix operator[](std::int64_t number) const;

  /// The backward error of a stable algorithm, relative to the norm of the matrix.
  [[nodiscard]] double tolerance() const;

  [[nodiscard]] Matrices broadcast_to(Shape batch) const;

  [[nodiscard]] OutputPart part(Shape own) const { return part(std::move(own), dtype()); }
  [[nodiscard]] OutputPart part(Shape own, DType dtype) const {
    return {dtype, batch(), std::move(own)};
  }

  /// Leaves the results for one matrix unspecified. The others are still judged.
  void excuse(std::int64_t number, Exemption exemption);
  void may_reject(Exemption exemption) const;
  [[nodiscard]] std::optional<Exemption> excuse_of(std::int64_t number) const {
    return excuses_[number];
  }
  /// The numbers of the matrices that have no excuse.
  [[nodiscard]] Integers unexcused() const;

 private:
  Tensor tensor_;
  Call* call_;  // for planning only: a check outlives it
  std::vector<std::optional<Exemption>> excuses_;
};

/// The rule that the results for one matrix break, if any.
using Flaw = std::optional<std::string_view>;

/// One matrix for each output: a vector is a column, and a number is one by one.
using Results = std::span<const Matrix>;
using Property = std::function<Flaw(std::int64_t number, Results results)>;

/// Outputs that are left to a check of the property for each unexcused matrix of `a`.
Outputs judged_by(const Matrices& a, const std::vector<OutputPart>& parts, Property property);

inline Flaw flaw_unless(bool holds, std::string_view rule) { return holds ? Flaw() : rule; }

/// Whether a factorisation of the matrix must succeed, must fail, or may do either.
enum class Prospect : std::uint8_t { Succeeds, Fails, Doubtful };

/// Only a row or a column of zeros is sure to give a pivot of exactly zero. `error` is the
/// backward error.
Prospect prospect_of_inverting(const Matrix& a, double error);

/// How an operator tells of a matrix that it cannot factorise. With neither, it gives nonsense.
struct Telling {
  bool raises = false;
  std::optional<Shape> info;  // the shape of a last output, which is not zero for such a matrix
};

/// As `judged_by`. A doubtful matrix may fail, but finite results for it must have the property: a
/// stable algorithm's residual is small whatever the condition.
Outputs judged_unless_failing(const Matrices& a, const Telling& telling,
                              const std::function<Prospect(std::int64_t number)>& prospect,
                              std::vector<OutputPart> parts, Property property);

/// A column of real numbers.
Matrix column_of(const std::vector<double>& values);

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
