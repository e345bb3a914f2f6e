// Makes the tensors of a program as views. To keep a call valid it works backwards: from the tensor
// that the call needs, to a base of which that is a view.
#pragma once

#include "harness/generate/program_draft.hpp"

namespace atenfuzz {

/// A result with the tensor's shape, dtype and values, and the earlier tensor that it is a view of.
struct MadeView {
  TensorRef view;
  TensorRef base;
};

struct ViewPlan {
  std::int64_t calls = 1;   // the most that it may take
  bool is_written = false;  // so its elements must be distinct
  bool is_cloned = false;   // the base is a clone of an input, which autograd lets a call write to
};

MadeView make_as_view(ProgramDraft& draft, const Tensor& wanted, ViewPlan plan);

/// Adds a call that takes some view of a tensor of that shape, and gives it.
std::optional<TensorRef> take_view(ProgramDraft& draft, TensorRef base, const Shape& shape);

}  // namespace atenfuzz
