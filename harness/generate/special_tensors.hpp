// Programs that call an operator on sparse, quantized or nested tensors, which no input can be.
#pragma once

#include "harness/generate/program_draft.hpp"

namespace atenfuzz {

/// The call, after those that make some of its tensors in that form: the first, all, or any.
/// Nothing if none of them can have it.
std::optional<Case> with_special_tensors(Call call, Form form, const GeneratorContext& context,
                                         Rng& rng);

}  // namespace atenfuzz
