// Least squares: the solution of least norm, with its residuals, the rank and the singular values.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reference_impl/core/auxiliary.hpp"
#include "reference_impl/core/strided.hpp"
#include "reference_impl/ops/linalg/approximation.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// How a driver finds the rank.
enum class RankRule : std::uint8_t {
  Assumed,    // gels
  Estimated,  // gelsy
  Spectral,   // gelsd and gelss
  ByDevice,   // no driver: estimated on the CPU, and assumed on a GPU
};

RankRule rank_rule_of(Call& call, std::optional<std::string> driver) {
  if (!driver) return RankRule::ByDevice;
  for (char& letter : *driver) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  if (driver == "gels") return RankRule::Assumed;
  require(driver == "gelsy" || driver == "gelsd" || driver == "gelss", "driver is unknown");
  call.may_reject(Exemption::DeliberateCheck);  // a GPU has gels alone
  return driver == "gelsy" ? RankRule::Estimated : RankRule::Spectral;
}

/// The singular values of a matrix that count.
struct EffectiveRank {
  std::int64_t rank = 0;
  double cutoff = 0;
  double gap = HUGE_VAL;  // from the least value that counts to the next, or to zero
  bool is_full = true;
  bool is_sure = true;
};

EffectiveRank effective_rank(const Matrix& a, double rcond, RankRule rule, double tolerance) {
  const std::vector<double> values = linalg::singular_values(a);
  if (values.empty()) return {};
  const double error = 2 * tolerance * a.norm();
  // An estimate of the condition may be off by a factor that grows with the size, and only what is
  // lost in rounding is dropped by a pivoted QR as it is by an SVD.
  const bool is_exact = rule == RankRule::Spectral;
  const double margin = is_exact ? 1 : 4 * static_cast<double>(values.size());
  // LAPACK's drivers differ in what they make of an `rcond` of one or more.
  EffectiveRank found{.cutoff = std::max(rcond, 0.0) * values[0], .is_sure = rcond < 1};
  for (const double value : values) {
    const bool counts = value > (found.cutoff * margin) + error;
    const bool is_dropped = value + error <= found.cutoff / margin && (is_exact || value <= error);
    found.rank += counts ? 1 : 0;
    found.is_sure &= counts || (is_dropped && (is_exact || rule == RankRule::Estimated));
  }
  found.is_full = found.rank == std::ssize(values);
  if (found.rank > 0) found.gap = values[found.rank - 1] - (found.is_full ? 0 : values[found.rank]);
  return found;
}

struct Fit {
  Approximation solution;
  Approximation residuals;
};

/// Wedin's bound: the condition number enters twice only by way of the residual.
Fit fit_of(const Matrix& a, const Matrix& b, const EffectiveRank& rank, double tolerance) {
  const Matrix x = pseudo_inverse(a, rank.cutoff) * b;
  const Matrix r = b - (a * x);
  const double shift = 4 * tolerance * (b.norm() + (a.norm() * (x.norm() + (r.norm() / rank.gap))));
  const Matrix squares(r.columns(), 1, [&](auto j, auto /*column*/) {
    return Complex{r.column(j).norm() * r.column(j).norm(), 0};
  });
  if (!rank.is_sure) return {{x, HUGE_VAL}, {squares, HUGE_VAL}};
  return {{x, shift / rank.gap}, {squares, shift * ((2 * r.norm()) + shift)}};
}

/// B is taken for vectors as in linalg_solve. The ranks must be near each other, and the dtypes
/// equal, by the checks in ATen's BatchLinearAlgebra.cpp.
Outputs lstsq(Call& call, const Tensor& self, const Tensor& other, std::optional<double> rcond,
              const std::optional<std::string>& driver) {
  require(self.rank() >= 2, "an argument is not a matrix or a batch of them");
  require(other.rank() == self.rank() || other.rank() + 1 == self.rank(),
          "B does not suit the matrix");
  require(self.dtype == other.dtype, "A and B differ in dtype");
  const bool are_vectors =
      other.rank() == 1 ||
      std::ranges::equal(other.shape, Sizes(self.shape).first(self.rank() - 1));
  const Matrices own(self);
  const Matrices sides(are_vectors ? strided::unsqueeze(other, other.rank()) : other);
  require(own.rows() == sides.rows(), "B does not suit the matrix");
  const std::optional<Shape> batch = broadcast(own.batch(), sides.batch());
  require(batch.has_value(), "the batch dimensions do not broadcast");
  if (sides.batch().size() < batch->size()) call.may_reject(Exemption::UndocumentedCall);
  const Matrices a = own.broadcast_to(*batch);
  const Matrices b = sides.broadcast_to(*batch);

  const RankRule rule = rank_rule_of(call, driver);
  const double usual = epsilon(a.dtype()) * static_cast<double>(std::max(a.rows(), a.columns()));
  const auto rank_of = [&](const Matrix& each) {
    const double relative = rule == RankRule::Assumed ? 0 : rcond.value_or(usual);
    return effective_rank(each, relative, rule, a.tolerance());
  };
  const auto fit = [&](std::int64_t i) { return fit_of(a[i], b[i], rank_of(a[i]), a.tolerance()); };
  std::vector<EffectiveRank> ranks(own.count());
  for (std::int64_t i = 0; i < own.count(); ++i) ranks[i] = rank_of(own[i]);
  const bool are_sure = std::ranges::all_of(ranks, &EffectiveRank::is_sure);
  if (!are_sure) call.may_reject(Exemption::IllConditioned);

  const DType real = real_dtype(a.dtype());
  Outputs outputs = outputs_of(
      approximated(a.part(are_vectors ? Shape{a.columns()} : Shape{a.columns(), b.columns()}),
                   [&](std::int64_t i) { return fit(i).solution; }),
      allocate(real, {0}), allocate(DType::Int64, {0}), allocate(real, {0}));
  // The documentation promises residuals of every driver, and PyTorch's test none of gelsy.
  const bool is_pivoted = rule == RankRule::Estimated || rule == RankRule::ByDevice;
  if (a.rows() > a.columns() && (is_pivoted || !are_sure)) {
    outputs.tensors[1] = auxiliary_output(real);
  } else if (a.rows() > a.columns() && std::ranges::all_of(ranks, &EffectiveRank::is_full)) {
    outputs.tensors[1] =
        approximated(a.part({b.columns()}, real), [&](std::int64_t i) { return fit(i).residuals; });
  }
  if (rule == RankRule::ByDevice) {
    outputs.tensors[2] = auxiliary_output(DType::Int64);
  } else if (rule != RankRule::Assumed) {
    outputs.tensors[2] = approximated(own.part({}, DType::Int64), [&](std::int64_t i) {
      return Approximation{column_of({static_cast<double>(ranks[i].rank)}),
                           ranks[i].is_sure ? 0 : HUGE_VAL};
    });
  }
  if (rule == RankRule::Spectral) {
    const OutputPart values = own.part({std::min(a.rows(), a.columns())}, real);
    outputs.tensors[3] = approximated(values, [&](std::int64_t i) {
      return Approximation{column_of(linalg::singular_values(own[i])),
                           a.tolerance() * own[i].norm()};
    });
  }
  return outputs;
}

}  // namespace

void define_least_squares(Registry& registry) {
  define(registry, "linalg_lstsq", "self b rcond driver", lstsq);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
