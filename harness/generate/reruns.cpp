#include "harness/generate/reruns.hpp"

#include <algorithm>
#include <set>

#include "harness/case/program.hpp"
#include "harness/generate/elements.hpp"

namespace atenfuzz {

std::vector<Case> with_other_values(const Case& program) {
  std::vector<Case> others;
  for (const Elements elements : {Elements::Whole, Elements::NonFinite, Elements::Special}) {
    Rng rng(others.size());
    const auto refill = [&](Case& other) {
      const std::vector<Tensor*> tensors = tensors_in(other);
      for (Tensor* tensor : tensors) {
        const bool is_index =
            category(tensor->dtype) == Category::Integer && tensor->dtype != tensors.front()->dtype;
        if (!is_index && is_computed(tensor->dtype)) fill_elements(*tensor, elements, rng);
      }
    };
    if (std::optional<Case> other = changed(program, refill)) others.push_back(std::move(*other));
  }
  return others;
}

std::vector<Case> with_other_size(const Case& program, std::int64_t size) {
  std::set<std::int64_t> sizes;
  for_each_tensor(program,
                  [&](const Tensor& it) { sizes.insert(it.shape.begin(), it.shape.end()); });
  std::vector<Case> others;
  for (const std::int64_t old : sizes) {
    const auto resize = [&](Case& other) {
      for_each_tensor(other, [&](Tensor& tensor) {
        Shape shape = tensor.shape;
        std::ranges::replace(shape, old, size);
        if (shape != tensor.shape) tensor = with_shape(tensor, std::move(shape));
      });
    };
    std::optional<Case> other = old > 1 ? changed(program, resize) : std::nullopt;
    if (other && other->returns == program.returns) others.push_back(std::move(*other));
  }
  return others;
}

}  // namespace atenfuzz
