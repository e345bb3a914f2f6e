// Samples an image at the points of a grid, and makes the grid of an affine map. A grid runs from
// -1 to 1 across the image, and gives the coordinates of a point from the last dimension back.
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reference_impl/ops/sampling/sampler.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

ATENFUZZ_HOST_DEVICE SourceCoordinate grid_to_pixels(const Element& coordinate, std::int64_t size,
                                                     Outside outside, bool align_corners) {
  // torch.nn.functional.grid_sample reads a NaN as -1.
  double x = coordinate.is_nan() ? -1 : coordinate.real();
  const auto pixels = static_cast<double>(size);
  // Without reflection, every point that is far outside has the same sample, however it is rounded.
  constexpr double kFarOutside = 9;
  if (outside != Outside::Reflection && std::fabs(x) > kFarOutside &&
      std::fabs(x) * pixels < float_format(coordinate.dtype).largest / 2) {
    x = std::copysign(kFarOutside, x);
  }
  return {align_corners ? (x + 1) * (pixels - 1) / 2 : (((x + 1) * pixels) - 1) / 2,
          2 * epsilon(coordinate.dtype) * (std::fabs(x) + 2) * pixels};
}

/// Leaves the samples at points with a NaN to a rule of their own. PyTorch's kernels break it, and
/// that one cause must not hide other wrong values.
Outputs with_nan_rule(ExpectedTensor samples, const Tensor& grid) {
  const View points = Operand(grid).host_view();
  const IndexSpace space(samples.shape);
  std::vector<std::pair<std::int64_t, Expectation>> at_nans;
  for (const Index& at : EachIndex(space)) {
    const Line point = points.line({at[0], at[2], at[3], at[4]}, grid.rank() - 1);
    bool has_nan = false;
    for (int i = 0; i < grid.rank() - 2; ++i) has_nan |= point[i].is_nan();
    Expectation& sample = samples.elements[space.position(at)];
    if (!has_nan || sample.kind == Expectation::Kind::Unspecified) continue;
    at_nans.emplace_back(space.position(at), sample);
    sample = {.kind = Expectation::Kind::Checked};
  }
  Outputs outputs = outputs_of(std::move(samples));
  if (at_nans.empty()) return outputs;
  outputs.check = [at_nans](std::span<const Tensor> actual) -> std::optional<Violation> {
    const View result = Operand(actual[0]).host_view();
    for (const auto& [position, expected] : at_nans) {
      const Element sample = result.flat(position);
      const Element wanted = exact(sample.dtype, expected.value.real);
      if (same_value(sample, wanted)) continue;
      if (std::fabs(sample.real() - wanted.real()) <= expected.bound) continue;
      return Violation{"a NaN in the grid is read as -1",
                       "element " + std::to_string(position) +
                           " is not the sample that a -1 in place of the grid's NaN would give"};
    }
    return std::nullopt;
  };
  return outputs;
}

Outputs grid_sampler(Call& call, const Tensor& input, const Tensor& grid,
                     std::int64_t interpolation_mode, std::int64_t padding_mode,
                     bool align_corners) {
  require(input.rank() == 4 || input.rank() == 5, "the input has the wrong rank");
  const int rank = input.rank() - 2;
  require(
      grid.rank() == input.rank() && grid.shape[0] == input.shape[0] && grid.shape.back() == rank,
      "the grid does not fit the input");
  require(numel(Sizes(input.shape).last(rank)) > 0, "the image is empty");
  presume(0 <= interpolation_mode && interpolation_mode <= 2);
  presume(0 <= padding_mode && padding_mode <= 2);
  const auto interpolation = static_cast<Interpolation>(interpolation_mode);
  if (rank == 3 && interpolation == Interpolation::Cubic)
    call.may_reject(Exemption::DeliberateCheck);
  const DType dtype = floating_dtype(input);
  const Tensor given = alongside(call, grid, dtype);

  Shape shape{input.shape[0], input.shape[1]};
  shape.insert(shape.end(), grid.shape.begin() + 1, grid.shape.end() - 1);
  const Sampler sample =
      make_sampler(call, input, interpolation, static_cast<Outside>(padding_mode), align_corners);
  const View points = call.view(given);
  ExpectedTensor samples = call.compute(
      allocate(dtype, shape, Sampler::kMaxReads), ATENFUZZ_KERNEL(const Index& at) {
        const Line coordinates = points.line({at[0], at[2], at[3], at[4]}, rank + 1);
        SourcePoint point{};
        for (int axis = 0; axis < rank; ++axis) {
          point[axis] = grid_to_pixels(coordinates[rank - 1 - axis], sample.image.sizes[2 + axis],
                                       sample.outside, align_corners);
        }
        return sample(at, point);
      });
  return with_nan_rule(std::move(samples), grid);
}

template <int Rank>
Outputs grid_sampler_of_rank(Call& call, const Tensor& input, const Tensor& grid,
                             std::int64_t interpolation_mode, std::int64_t padding_mode,
                             bool align_corners) {
  require(input.rank() == Rank + 2, "the input has the wrong rank");
  return grid_sampler(call, input, grid, interpolation_mode, padding_mode, align_corners);
}

/// Where the centre of a pixel lies in a grid. A pixel that is alone lies in the middle.
ATENFUZZ_HOST_DEVICE Element pixel_to_grid(DType dtype, std::int64_t pixel, std::int64_t size,
                                           bool align_corners) {
  if (size == 1) return whole(dtype, 0);
  Element x = exact(dtype, static_cast<double>((2 * pixel) + 1 - size) /
                               static_cast<double>(align_corners ? size - 1 : size));
  x.error = 4 * epsilon(dtype);
  return x;
}

ExpectedTensor affine_grid_generator(Call& call, const Tensor& theta, const Integers& size,
                                     bool align_corners) {
  require(size.size() == 4 || size.size() == 5, "size is not that of a batch of images or volumes");
  const int rank = static_cast<int>(size.size()) - 2;
  // These checks are in torch.nn.functional.affine_grid.
  presume(theta.shape == Shape{size[0], rank, rank + 1} && std::ranges::min(size) >= 0);
  may_refuse_empty(call, size, 0);
  const DType dtype = floating_dtype(theta);

  Shape shape(size.begin() + 1, size.end());
  shape[0] = size[0];
  shape.push_back(rank);
  ExpectedTensor grid = allocate(dtype, shape, rank + 1);
  const IndexSpace space(shape);
  const View maps = call.view(theta);
  return call.compute(
      std::move(grid), ATENFUZZ_KERNEL(const Index& at) {
        const Line row = maps.line({at[0], at[rank + 1]}, 2);
        Sum sum(dtype);
        for (int i = 0; i < rank; ++i) {
          sum.include(row[i] *
                      pixel_to_grid(dtype, at[rank - i], space.sizes[rank - i], align_corners));
        }
        sum.include(row[rank]);
        return sum.result();
      });
}

}  // namespace

void define_grid_sample(Registry& registry) {
  constexpr std::string_view kParameters =
      "input grid interpolation_mode padding_mode align_corners";
  define(registry, "grid_sampler", kParameters, grid_sampler);
  define(registry, "grid_sampler_2d", kParameters, grid_sampler_of_rank<2>);
  define(registry, "grid_sampler_3d", kParameters, grid_sampler_of_rank<3>);
  define(registry, "affine_grid_generator", "theta size align_corners", affine_grid_generator);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
