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

/// Why nothing is promised of a factorisation of the matrix, if that is so.
std::optional<Exemption> excuse_for_elements(const Matrix& a, DType dtype) {
  double least = HUGE_VAL;
  for (std::int64_t i = 0; i < a.rows() * a.columns(); ++i) {
    const Complex element = a(i / a.columns(), i % a.columns());
    if (!is_finite(element)) return Exemption::NonFiniteLinearAlgebra;
    if (element != Complex{}) least = std::min(least, modulus(element));
  }
  // A sum of elements overflows, or the reciprocal of a pivot.
  if (4 * a.norm() > float_format(dtype).largest || least < smallest_normal(dtype)) {
    return Exemption::IntermediateOverflow;
  }
  if (a.norm() > 1e60 || least < 1e-60) decline("the checks' own products would leave a double");
  return std::nullopt;
}

/// Marks what each output holds for one matrix as unspecified.
void mark_excused(Outputs& outputs, const std::vector<OutputPart>& parts, const Shape& batch,
                  std::int64_t number, Exemption exemption) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].batch != batch) continue;
    const std::int64_t size = numel(parts[i].own);
    std::fill_n(outputs.tensors[i].elements.begin() + (number * size), size,
                expect(unspecified(parts[i].dtype, exemption)));
  }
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

Matrices::Matrices(const Tensor& tensor, Call* call) : tensor_(tensor), call_(call) {
  require(tensor.rank() >= 2, "an argument is not a matrix or a batch of them");
  if (is_integral(dtype())) leave_unspecified(Exemption::UndefinedForDType);
  if (item_size(dtype()) < 4) may_reject(Exemption::UndefinedForDType);
  admit_work(batch(), rows(), columns());
  excuses_.resize(count());
  for (std::int64_t i = 0; i < count(); ++i) {
    if (const auto exemption = excuse_for_elements((*this)[i], dtype())) {
      excuse(i, *exemption);
      may_reject(*exemption);
    }
  }
}

Matrices Matrices::square(const Tensor& tensor, Call* call) {
  require(tensor.rank() < 2 || tensor.shape.back() == tensor.shape[tensor.rank() - 2],
          "a matrix is not square");
  return Matrices(tensor, call);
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
      strided::expand(tensor_, followed_by(std::move(batch), Sizes(tensor_.shape).last(2))), call_);
}

void Matrices::excuse(std::int64_t number, Exemption exemption) {
  if (call_ == nullptr) leave_unspecified(exemption);
  excuses_[number] = exemption;
}

void Matrices::may_reject(Exemption exemption) const {
  if (call_ == nullptr) leave_unspecified(exemption);
  call_->may_reject(exemption);
}

Integers Matrices::unexcused() const {
  Integers numbers;
  for (std::int64_t i = 0; i < count(); ++i) {
    if (!excuses_[i]) numbers.push_back(i);
  }
  return numbers;
}

Outputs judged_by(const Matrices& a, const std::vector<OutputPart>& parts, Property property) {
  Outputs outputs;
  for (const auto& [dtype, batch, own] : parts) {
    outputs.tensors.push_back(allocate(dtype, followed_by(batch, own)));
    std::ranges::fill(outputs.tensors.back().elements,
                      Expectation{.kind = Expectation::Kind::Checked});
  }
  for (std::int64_t i = 0; i < a.count(); ++i) {
    if (const auto excuse = a.excuse_of(i)) mark_excused(outputs, parts, a.batch(), i, *excuse);
  }
  outputs.check =
      [batch = a.batch(), numbers = a.unexcused(), parts,
       property = std::move(property)](std::span<const Tensor> actual) -> std::optional<Violation> {
    for (const std::int64_t number : numbers) {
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
  for (const std::int64_t number : a.unexcused()) {
    prospects[number] = prospect(number);
    if (prospects[number] == Prospect::Succeeds) continue;
    require(prospects[number] == Prospect::Doubtful || !telling.raises,
            "a matrix cannot be factorised");
    if (telling.raises || !telling.info) a.may_reject(Exemption::IllConditioned);
  }
  if (telling.info) parts.push_back({DType::Int32, *telling.info, {}});
  const bool has_info = telling.info.has_value();
  Outputs outputs = judged_by(
      a, parts, [=, property = std::move(property)](std::int64_t number, Results results) -> Flaw {
        const double info = has_info ? results.back()(0).real : 0;
        switch (prospects[number]) {
          case Prospect::Fails: return flaw_unless(!has_info || info > 0, "info misses a failure");
          case Prospect::Doubtful:
            return info == 0 && std::isfinite(results[0].norm()) ? property(number, results)
                                                                 : Flaw();
          default:
            return info == 0 ? property(number, results)
                             : "info tells of a failure where there is none";
        }
      });
  for (std::int64_t number = 0; number < a.count(); ++number) {
    if (prospects[number] == Prospect::Succeeds) continue;
    mark_excused(outputs, parts, a.batch(), number, Exemption::IllConditioned);
  }
  return outputs;
}

Matrix column_of(const std::vector<double>& values) {
  return {std::ssize(values), 1, [&](auto i, auto /*j*/) { return Complex{values[i], 0}; }};
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
