// Padding, by a constant or by a tensor's own elements, and its gradient. A negative amount crops.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "reference_impl/core/accumulate.hpp"
#include "reference_impl/ops/define.hpp"
#include "reference_impl/ops/shape/contents.hpp"
#include "reference_impl/ops/shape/extension.hpp"
#include "reference_impl/ops/undocumented.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

struct Padding {
  Extension extension;
  Shape shape;
  bool is_ambiguous = false;
};

/// The rules for the amounts on one dimension.
void check_amounts(Call& call, Edge edge, std::int64_t size, std::int64_t before,
                   std::int64_t after) {
  const auto [least, most] = std::minmax(before, after);
  if (edge == Edge::Reflect) require(most < size, "a reflection is not shorter than its dimension");
  if (edge == Edge::Circular) require(most <= size, "the padding wraps around more than once");
  if (least < -kMaxVolume || most > kMaxVolume) decline("a shape is too large");
  require(size + before + after >= 0, "more is cropped than there is");
  if (edge == Edge::Replicate) {
    require(size > 0 || before + after == 0, "there is no edge to repeat");
  }
  if (least < -size) call.may_reject(Exemption::UndocumentedCall);
  if (least < 0 && size + before + after == 0) call.may_reject(Exemption::UndocumentedCall);
}

/// Whether it matters if one side is cropped before or after the other is padded. Nothing says.
bool depends_on_order(Edge edge, std::int64_t size, std::int64_t before, std::int64_t after) {
  const auto [least, most] = std::minmax(before, after);
  return edge == Edge::Circular ? least < 0 && most > 0 : edge != Edge::Constant && least < -size;
}

/// `amounts` has a pair for each padded dimension, the last one first.
Padding plan_padding(Call& call, Edge edge, const Tensor& self, const Integers& amounts) {
  require(amounts.size() % 2 == 0, "the amounts are not in pairs");
  require(amounts.size() / 2 <= self.shape.size(), "there are more pairs than dimensions");
  Padding padding{{edge}, self.shape};
  for (int dim = self.rank() - 1, i = 0; i < std::ssize(amounts); --dim, i += 2) {
    check_amounts(call, edge, self.shape[dim], amounts[i], amounts[i + 1]);
    padding.is_ambiguous |= depends_on_order(edge, self.shape[dim], amounts[i], amounts[i + 1]);
    padding.extension.before[dim] = amounts[i];
    padding.shape[dim] += amounts[i] + amounts[i + 1];
  }
  return padding;
}

/// For a tensor of channels and `spatial` more dimensions, or a batch of them.
Padding plan_image_padding(Call& call, Edge edge, int spatial, const Tensor& self,
                           const Integers& amounts) {
  require(std::ssize(amounts) == std::int64_t{2} * spatial,
          "there is not one pair for each spatial dimension");
  require(self.rank() == spatial + 1 || self.rank() == spatial + 2, "self has the wrong rank");
  // The operators check that only the batch is empty.
  if (numel(Sizes(self.shape).last(spatial + 1)) == 0) call.may_reject(Exemption::DeliberateCheck);
  return plan_padding(call, edge, self, amounts);
}

ExpectedTensor pad_with(Call& call, const Tensor& self, const Integers& amounts,
                        const Element& value) {
  Padding padding = plan_padding(call, Edge::Constant, self, amounts);
  padding.extension.constant = fill_element(call, value, self.dtype);
  return window_on(call, self, padding.extension, std::move(padding.shape));
}

ExpectedTensor constant_pad(Call& call, const Tensor& self, const Integers& amounts,
                            const Scalar& value) {
  return pad_with(call, self, amounts, value.item());
}

ExpectedTensor pad_image(Call& call, Edge edge, int spatial, const Tensor& self,
                         const Integers& amounts) {
  Padding padding = plan_image_padding(call, edge, spatial, self, amounts);
  if (padding.is_ambiguous) {
    return without_values(call, self.dtype, padding.shape, Exemption::UndocumentedCall);
  }
  return window_on(call, self, padding.extension, std::move(padding.shape));
}

ExpectedTensor pad(Call& call, const Tensor& self, const Integers& amounts, const std::string& mode,
                   std::optional<double> value) {
  if (mode == "constant") {
    return pad_with(call, self, amounts, exact(DType::Float64, value.value_or(0)));
  }
  require(mode == "reflect" || mode == "replicate" || mode == "circular", "mode is unknown");
  require(value.value_or(0) == 0, "only constant padding takes a value");
  if (value) call.may_reject(Exemption::UnusedArgument);
  const int spatial = static_cast<int>(amounts.size() / 2);
  require(1 <= spatial && spatial <= 3, "one, two or three dimensions must be padded");
  const Edge edge = mode == "reflect"     ? Edge::Reflect
                    : mode == "replicate" ? Edge::Replicate
                                          : Edge::Circular;
  return pad_image(call, edge, spatial, self, amounts);
}

/// Autograd passes on only arguments that the forward call accepted.
Padding plan_as_forward(Call& call, Edge edge, int spatial, const Tensor& self,
                        const Integers& amounts) {
  try {
    return plan_image_padding(call, edge, spatial, self, amounts);
  } catch (const Rejection&) {
    leave_unspecified(Exemption::UndocumentedCall);
  }
}

/// Each element gets the gradients of all the places that show it.
ExpectedTensor pad_image_backward(Call& call, Edge edge, int spatial, const Tensor& grad_output,
                                  const Tensor& self, const Integers& amounts) {
  const Padding padding = plan_as_forward(call, edge, spatial, self, amounts);
  if (grad_output.shape != padding.shape || padding.is_ambiguous) {
    return without_values(call, self.dtype, self.shape, Exemption::UndocumentedCall);
  }
  const Tensor given = alongside(call, grad_output, self.dtype);
  const Extension extension = padding.extension;
  const View gradient = call.view(given);
  const IndexSpace input(self.shape);
  const IndexSpace image(Sizes(padding.shape).last(spatial));
  return call.compute(
      allocate(self.dtype, self.shape, image.count()), ATENFUZZ_KERNEL(const Index& at) {
        Sum sum(gradient.dtype, Rounding::AtEachStep);
        Index pixel{};
        for (std::int64_t left = image.count(); left > 0; --left, image.advance(pixel)) {
          Index place = at;
          bool shows_it = true;
          for (int i = 0, dim = input.rank - spatial; i < spatial; ++i, ++dim) {
            place[dim] = pixel[i];
            shows_it = shows_it && extension.source(dim, pixel[i], input.sizes[dim]) == at[dim];
          }
          if (shows_it) sum.include(gradient[place]);
        }
        return sum.result();
      });
}

void define_image_padding(Registry& registry, std::string_view name, std::string_view backward_name,
                          Edge edge, int spatial) {
  const auto forward = [=](Call& call, const Tensor& self, const Integers& amounts) {
    return pad_image(call, edge, spatial, self, amounts);
  };
  const auto backward = [=](Call& call, const Tensor& grad_output, const Tensor& self,
                            const Integers& amounts) {
    return pad_image_backward(call, edge, spatial, grad_output, self, amounts);
  };
  define_taking<Tensor, Integers>(registry, name, "self padding", forward, Writes::Whole);
  define_taking<Tensor, Tensor, Integers>(registry, backward_name, "grad_output self padding",
                                          backward, Writes::Whole);
}

}  // namespace

void define_pad(Registry& registry) {
  define(registry, "pad", "self pad mode value", pad);
  define(registry, "constant_pad_nd", "self pad value", constant_pad);
  define_image_padding(registry, "reflection_pad1d", "reflection_pad1d_backward", Edge::Reflect, 1);
  define_image_padding(registry, "reflection_pad2d", "reflection_pad2d_backward", Edge::Reflect, 2);
  define_image_padding(registry, "reflection_pad3d", "reflection_pad3d_backward", Edge::Reflect, 3);
  define_image_padding(registry, "replication_pad1d", "replication_pad1d_backward", Edge::Replicate,
                       1);
  define_image_padding(registry, "replication_pad2d", "replication_pad2d_backward", Edge::Replicate,
                       2);
  define_image_padding(registry, "replication_pad3d", "replication_pad3d_backward", Edge::Replicate,
                       3);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
