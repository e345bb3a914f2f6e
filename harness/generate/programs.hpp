// Programs of what one call cannot reach: views of views, a write through a view, a tensor that is
// written and also read, a result that feeds another operator, and the backward of a write.
#pragma once

#include "harness/generate/program_draft.hpp"

namespace atenfuzz {

/// A program of at most `context.max_calls` that makes this call, on views and among writes.
Case program_around(Call call, const GeneratorContext& context, Rng& rng);

/// The program with more calls at its end. It is run, to learn the shapes of its results.
Case extended(Case program, const GeneratorContext& context, Rng& rng);

}  // namespace atenfuzz
