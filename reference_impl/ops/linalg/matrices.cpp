#include "reference_impl/ops/linalg/matrices.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "reference_impl/core/conversion.hpp"
#include "reference_impl/core/strided.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// The checks take some tens of times the cube of a matrix's size.
void admit_work(Sizes batch, std::int64_t rows, std::int64_t columns) {
  const auto side = std::max<std::int64_t>({rows, columns, 4});
  if (numel(Shape{numel(batch), side, side, side, 64}) > kMaxWork) {
    decline("the call is too much work");
  }
}

/// Within a fifth of the range of exponents, no algorithm's products of elements leave the range.
void admit_elements(const View& input) {
  const double limit = std::pow(float_format(input.dtype).largest, 0.2);
  bool is_extreme = false;
  for (std::int64_t i = 0; i < input.count(); ++i) {
    if (!input.flat(i).is_finite()) leave_unspecified(Exemption::NonFiniteLinearAlgebra);
    const Complex value = input.flat(i).complex();
    for (const double size : {std::fabs(value.real), std::fabs(value.imag)}) {
      is_extreme = is_extreme || size > limit || (size > 0 && size < 1 / limit);
    }
  }
  if (is_extreme) leave_unspecified(Exemption::IntermediateOverflow);
}

Shape followed_by(Shape batch, Sizes own) {
  batch.insert(batch.end(), own.begin(), own.end());
  return batch;
}

/// One of the things of shape `own` that the view holds in row-major order.
Matrix read_matrix(const View& all, std::int64_t number, Sizes own) {
  const std::int64_t columns = own.size() == 2 ? own[1] : 1;
  const std::int64_t first = number * numel(own);
  return {own.empty() ? 1 : own[0], columns, [&](auto i, auto j) {
            return unrounded(all.flat(first + (i * columns) + j), DType::Complex128).complex();
          }};
}

}  // namespace

Matrices::Matrices(const Tensor& tensor) : tensor_(tensor) {
  require(tensor.rank() >= 2, "an argument is not a matrix or a batch of them");
  if (is_integral(dtype()) || item_size(dtype()) < 4) {
    leave_unspecified(Exemption::UndefinedForDType);
  }
  admit_work(batch(), rows(), columns());
  admit_elements(Operand(tensor).host_view());
}

Matrices Matrices::square(const Tensor& tensor) {
  require(tensor.rank() < 2 || tensor.shape.back() == tensor.shape[tensor.rank() - 2],
          "a matrix is not square");
  return Matrices(tensor);
}

Matrix Matrices::operator[](std::int64_t number) const {
  return read_matrix(Operand(tensor_).host_view(), number, Sizes(tensor_.shape).last(2));
}

double Matrices::tolerance() const {
  const auto side = static_cast<double>(std::max(rows(), columns()));
  return 8 * ((side * side) + 4) * epsilon(dtype());
}

Matrices Matrices::broadcast_to(Shape batch) const {
  return Matrices(
      strided::expand(tensor_, followed_by(std::move(batch), Sizes(tensor_.shape).last(2))));
}

Outputs judged_by(const Matrices& a, const std::vector<OutputPart>& parts, Property property) {
  Outputs outputs;
  for (const auto& [dtype, batch, own] : parts) {
    outputs.tensors.push_back(allocate(dtype, followed_by(batch, own)));
    std::ranges::fill(outputs.tensors.back().elements,
                      Expectation{.kind = Expectation::Kind::Checked});
  }
  outputs.check = [batch = a.batch(), parts, property = std::move(property)](
                      std::span<const Tensor> actual) -> std::optional<Violation> {
    for (std::int64_t number = 0; number < numel(batch); ++number) {
      std::vector<Matrix> results;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const View all =
            Operand(actual[i]).host_view().broadcast_to(followed_by(batch, parts[i].own));
        results.push_back(read_matrix(all, number, parts[i].own));
      }
      if (const Flaw flaw = property(number, results)) {
        return Violation{*flaw, "matrix " + std::to_string(number) + ": " + std::string(*flaw)};
      }
    }
    return std::nullopt;
  };
  return outputs;
}

Prospect prospect_of_inverting(const Matrix& a, double error) {
  const Matrix transposed = a.transposed();
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    if (a.column(i).norm() == 0 || transposed.column(i).norm() == 0) return Prospect::Fails;
  }
  const bool is_regular = a.rows() == 0 || linalg::singular_values(a).back() > 2 * error;
  return is_regular ? Prospect::Succeeds : Prospect::Doubtful;
}

Outputs judged_unless_failing(const Matrices& a, const Telling& telling,
                              const std::function<Prospect(std::int64_t number)>& prospect,
                              std::vector<OutputPart> parts, Property property) {
  std::vector<Prospect> prospects(a.count());
  for (std::int64_t number = 0; number < a.count(); ++number) prospects[number] = prospect(number);
  const bool any_fails = std::ranges::count(prospects, Prospect::Fails) > 0;
  require(!any_fails || !telling.raises, "a matrix cannot be factorised");
  if ((any_fails && !telling.info) || std::ranges::count(prospects, Prospect::Doubtful) > 0) {
    leave_unspecified(Exemption::IllConditioned);
  }
  if (!telling.info) return judged_by(a, parts, std::move(property));
  parts.push_back({DType::Int32, *telling.info, {}});
  return judged_by(a, parts, [=](std::int64_t number, Results results) {
    const double info = results.back()(0).real;
    if (prospects[number] == Prospect::Fails) return flaw_unless(info > 0, "info misses a failure");
    return info == 0 ? property(number, results) : "info tells of a failure where there is none";
  });
}

Matrix column_of(const std::vector<double>& values) {
  return {std::ssize(values), 1, [&](auto i, auto /*j*/) { return Complex{values[i], 0}; }};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
