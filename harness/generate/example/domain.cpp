#include "harness/generate/example/domain.hpp"

#include <algorithm>
#include <cmath>

#include "harness/generate/arrangement.hpp"

namespace atenfuzz {
namespace {

/// Around a power of two, where blocks begin and end, or else any.
std::int64_t draw_size(std::int64_t ceiling, Rng& rng) {
  const auto top = static_cast<std::int64_t>(std::log2(std::max<std::int64_t>(ceiling - 1, 2)));
  const std::int64_t power = std::int64_t{1} << (rng.one_in(5) ? top : rng.between(1, top));
  return std::min(ceiling,
                  rng.one_in(4) ? rng.between(power, 2 * power) : power + rng.pick({-1, 0, 1, 1}));
}

bool has_repeats(const Tensor& tensor, std::int64_t end) {
  std::set<std::int64_t> seen;
  for (std::int64_t i = 0; i < tensor.numel(); ++i) {
    const std::int64_t index = tensor.at(i).integer;
    if (!seen.insert(index < 0 ? index + end : index).second) return true;
  }
  return false;
}

/// As `x[:, :n]` of a wider tensor: each row is contiguous, but the rows are not.
void pad_rows(Tensor& tensor, Rng& rng) {
  if (tensor.rank() < 2) return;
  Shape wider = tensor.shape;
  wider[rng.one_in(3) ? rng.between(1, tensor.rank() - 1) : tensor.rank() - 1] += rng.between(1, 4);
  tensor.strides = reference::contiguous_strides(wider);
}

}  // namespace

Domain::Domain(Call example, Options options, const Probe& probe)
    : example_(std::move(example)), options_(std::move(options)) {
  for_each<std::int64_t>(example_,
                         [&](std::int64_t number) { options_.numbers.push_back(number); });
  Call plain = example_;
  std::size_t position = 0;
  for (std::size_t i = 0; i < plain.args.size(); ++i) {
    for_each_tensor(plain.args[i], [&](Tensor& tensor) {
      tensor = with_plain_layout(tensor);
      if (plain.schema->parameters[i].written) options_.written.insert(position);
      ++position;
    });
  }
  roles_ = learn_roles(plain, options_.numbers, probe);
  for (const std::size_t written : options_.written) roles_.at(written).is_written = true;
  axes_ = learn_axes(shapes_of(example_), [&](const Shapes& shapes) {
    Rng rng(0);
    return probe(resized(shapes, Values::Copied, rng)).accepted();
  });
  for (std::size_t i = 0; i < roles_.size(); ++i) choose_among_bounds(i, probe);
}

/// Of equal sizes, those bound an index which let it grow when they do.
void Domain::choose_among_bounds(std::size_t position, const Probe& probe) {
  Role& role = roles_[position];
  if (role.bounds.size() < 2 || role.ends_at_bound) return;
  const Shapes own = shapes_of(example_);
  for (const Axis& axis : axes_) {
    Shapes shapes = own;
    axis.move(shapes, 1);
    std::vector<Dimension> grown = role.bounds;
    std::erase_if(grown, [&](Dimension it) { return !axis.has(it); });
    Rng rng(0);
    Call call = resized(shapes, Values::Copied, rng);
    Tensor& indices = *tensors_in(call)[position];
    indices.set(indices.numel() - 1, {.integer = role.end(own)});
    if (role.slack == 0 && !grown.empty() && probe(call).accepted()) {
      role.bounds = std::move(grown);
      return;
    }
  }
}

Call Domain::resized(const Shapes& shapes, Values values, Rng& rng) const {
  Call call = example_;
  std::size_t i = 0;
  for_each_tensor(call, [&](Tensor& tensor) {
    tensor =
        filled(tensor, shapes[i], roles_[i], roles_[i].end(shapes), values, options_.left_out, rng);
    ++i;
  });
  return call;
}

Shapes Domain::draw_shapes(std::size_t focus, std::span<const std::int64_t> ceilings,
                           Rng& rng) const {
  const Shapes own = shapes_of(example_);
  Shapes shapes = own;
  const bool is_small = rng.one_in(3);
  const auto second = static_cast<std::size_t>(rng.below(3 * std::ssize(axes_)));
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (axes_[i].is_excess) {
      if (i == focus || rng.one_in(6))
        axes_[i].move(shapes,
                      std::min(axes_[i].most_steps, rng.pick<std::int64_t>({1, 1, 2, 3, 16})));
      continue;
    }
    const std::int64_t usual = axes_[i].size_in(own);
    std::int64_t size =
        rng.one_in(3) ? usual : rng.between(1, std::clamp<std::int64_t>(usual, 3, 5));
    if (i == second && !is_small) size = draw_size(std::llround(2 * std::sqrt(ceilings[i])), rng);
    if (i == focus) size = is_small ? rng.pick({0, 1, 1, 2, 3, 5, 7}) : draw_size(ceilings[i], rng);
    axes_[i].resize(shapes,
                    std::clamp<std::int64_t>(size, allows(Feature::Empty) ? 0 : 1, ceilings[i]));
  }
  // Many small cases find more than a few large ones.
  const std::int64_t limit =
      rng.one_in(8) ? options_.max_elements
                    : std::min(options_.max_elements,
                               std::max<std::int64_t>(
                                   1024, axes_.empty() ? 0 : 2 * axes_[focus].size_in(shapes)));
  const auto is_too_large = [&](const Shape& it) { return volume_of(it) > limit; };
  // The other axes give way first.
  for (std::size_t turn = 0; turn < 32 * axes_.size() && std::ranges::any_of(shapes, is_too_large);
       ++turn) {
    const Axis& axis = axes_[turn % axes_.size()];
    if (axis.is_excess) continue;
    const auto is_over_limit = [&](const Shape& it) {
      return volume_of(it) > options_.max_elements;
    };
    if (&axis != &axes_[focus] ||
        (turn >= 8 * axes_.size() && std::ranges::any_of(shapes, is_over_limit)))
      axis.resize(shapes, (axis.size_in(shapes) + 1) / 2);
  }
  return shapes;
}

Values Domain::draw_values(const Role& role, Rng& rng) const {
  using enum Values;
  const Values values =
      rng.pick({Normal,   Normal,   OneSign,  OneSign, Large,  Large,  LargeMean, LargeMean,
                Tiny,     Tiny,     Outlier,  Rising,  Unit,   Ties,   Ties,      Ties,
                Constant, ZeroRows, ZeroRows, Masked,  Masked, Masked, NonFinite});
  if (values == Masked) return role.takes_masks && allows(Feature::Masks) ? Masked : Normal;
  const bool is_extreme = values >= Large && values <= Outlier;
  const bool has_ties = values >= Unit && values <= ZeroRows;
  const bool is_left_out = (is_extreme && !allows(Feature::Extreme)) ||
                           (has_ties && !allows(Feature::Ties)) ||
                           (values == NonFinite && !allows(Feature::NaN));
  return is_left_out ? Ordinary : values;
}

void Domain::draw_layout(Tensor& tensor, Rng& rng) const {
  using enum Arrangement;
  Tensor other = tensor;
  const std::int64_t way = rng.below(6);
  if (way == 0) other.offset = rng.pick({1, 2, 3, 16});
  if (way == 1) pad_rows(other, rng);
  if (way > 1)
    arrange(other,
            rng.pick({Permuted, Permuted, Sliced, Sliced, ChannelsLast, Expanded, Expanded, NumPy,
                      NumPyView}),
            rng);
  if ((allows(Feature::Strided) || !other.strides) &&
      (allows(Feature::Offset) || other.offset == 0) &&
      (allows(Feature::Expanded) || !other.may_share_storage()) &&
      (allows(Feature::NumPy) || other.origin == Origin::Torch))
    tensor = std::move(other);
}

std::optional<DType> Domain::floating_dtype() const {
  for (const Tensor* tensor : tensors_in(example_)) {
    if (is_floating(tensor->dtype)) return tensor->dtype;
  }
  return std::nullopt;
}

Domain::Draw Domain::draw(std::span<const std::int64_t> ceilings, Rng& rng) const {
  Draw drawn{example_, static_cast<std::size_t>(rng.below(std::ssize(axes_)))};
  if (const auto own = floating_dtype(); own && !options_.dtypes.empty())
    convert_tensors(drawn.call.args, *own, rng.pick(options_.dtypes));
  const Shapes shapes = draw_shapes(drawn.axis, ceilings, rng);
  const std::vector<Tensor*> tensors = tensors_in(drawn.call);
  // One tensor is odd, or all are in one way, or each is in its own.
  const std::int64_t odd_values = rng.below(std::ssize(tensors) + 3);
  const std::int64_t odd_layout = rng.below(2 * (std::ssize(tensors) + 1));
  const std::uint64_t shared_seed = rng.bits();
  const bool freezes_some = rng.one_in(5);
  for (std::int64_t i = 0; i < std::ssize(tensors); ++i) {
    const Role& role = roles_[i];
    const std::int64_t beyond = odd_values - std::ssize(tensors);
    Rng shared(shared_seed);
    Values values = rng.one_in(3) ? Values::Copied : Values::Ordinary;
    if (odd_values == i || beyond == 0) values = draw_values(role, shared);
    if (beyond == 1 && rng.one_in(2)) values = draw_values(role, rng);
    Tensor& tensor = *tensors[i];
    const Tensor plain =
        filled(tensor, shapes[i], role, role.end(shapes), values, options_.left_out, rng);
    tensor = plain;
    if (odd_layout == i || odd_layout == std::ssize(tensors)) draw_layout(tensor, rng);
    if (!role.admits(tensor, shapes)) tensor = plain;
    if (freezes_some && rng.one_in(2)) tensor.requires_grad = false;
  }
  return drawn;
}

bool Domain::admits(const Call& call) const {
  if (call == example_) return true;
  const Shapes shapes = shapes_of(call);
  if (!lies_on_axes(shapes, shapes_of(example_), axes_)) return false;
  const auto tensors = tensors_in(call);
  const auto own = tensors_in(example_);
  std::set<DType> floating;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = *tensors[i];
    const Role& role = roles_[i];
    const bool is_replaced = own[i]->dtype == floating_dtype();
    if (is_replaced) floating.insert(tensor.dtype);
    if ((tensor.dtype != own[i]->dtype &&
         (!is_replaced || std::ranges::count(options_.dtypes, tensor.dtype) == 0)) ||
        !role.admits(tensor, shapes) || (!allows(Feature::Empty) && tensor.numel() == 0))
      return false;
  }
  return floating.size() <= 1 && (allows(Feature::RepeatedIndices) || !has_repeated_index(call));
}

bool Domain::has_repeated_index(const Call& call) const {
  const auto tensors = tensors_in(call);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (roles_[i].kind == Role::Kind::Index &&
        has_repeats(*tensors[i], roles_[i].end(shapes_of(call))))
      return true;
  }
  return false;
}

}  // namespace atenfuzz
