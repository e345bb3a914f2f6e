// A program under construction.
#pragma once

#include <optional>

#include "harness/case/forms.hpp"
#include "harness/case/program.hpp"
#include "harness/generate/draft.hpp"

namespace atenfuzz {

class ProgramDraft {
 public:
  ProgramDraft(const GeneratorContext& context, Rng& rng, Case program = {})
      : context(context), rng(rng), program(std::move(program)) {}

  const GeneratorContext& context;
  Rng& rng;
  Case program;

  std::int64_t calls_left() const {
    return static_cast<std::int64_t>(context.max_calls) - std::ssize(program.calls);
  }

  TensorRef input(Tensor tensor) { return add_input(program, std::move(tensor), "x"); }

  TensorRef add(Call call) {
    program.calls.push_back(std::move(call));
    return {static_cast<std::int32_t>(program.calls.size()) - 1};
  }

  /// Adds a call of an `aten` overload on these leading arguments, and gives its first result.
  /// Nothing if the release lacks it.
  std::optional<TensorRef> add(std::string_view op, const List& args) {
    const Schema* schema = context.catalog.find(op);
    auto call = schema != nullptr ? call_of_any({&schema, 1}, args) : std::nullopt;
    return call ? std::optional(add(std::move(*call))) : std::nullopt;
  }

  Tensor random_tensor(Shape shape, DType dtype) const {
    Tensor tensor = Tensor::zeros(dtype, std::move(shape));
    fill_elements(tensor, Elements::Fractions, rng);
    return tensor;
  }
};

}  // namespace atenfuzz
