#include "harness/generate/program_maker.hpp"

#include <algorithm>

#include "harness/generate/programs.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/generate/special_tensors.hpp"

namespace atenfuzz {

bool ProgramMaker::is_due(std::uint64_t index) const {
  constexpr std::uint64_t kOpening = 12;  // single calls alone, to have some that were accepted
  constexpr std::uint64_t kShallow = 128;
  constexpr std::uint64_t kPeriod = 9;
  constexpr std::uint64_t kDeep = 2048;
  const GeneratorContext& context = builder_.context;
  if (context.makes_special_tensors && is_for_special_tensors(builder_.schema)) return true;
  if (context.max_calls > 1) return index >= kOpening && index % 4 != 0;
  if (!context.makes_special_tensors) return false;
  // They cost ten times what other cases do, so they get a large share only where they may pay.
  const bool takes_some =
      builder_.schema.has_special_kernel || std::ranges::max(stats_.taken_forms) > 0;
  if (index < kShallow) return index % kPeriod == kPeriod - 1;
  return takes_some && index < kDeep ? index % 4 == 3 : index % 32 == 31;
}

std::optional<Form> ProgramMaker::next_form(Rng& rng) const {
  using enum Form;
  const bool is_needed = is_for_special_tensors(builder_.schema);
  if (!builder_.context.makes_special_tensors ||
      (builder_.context.max_calls > 1 && !is_needed && !rng.one_in(8)))
    return std::nullopt;
  constexpr std::array kForms = {Coo, Quantized, Compressed, Nested,
                                 Coo, Quantized, Compressed, Ragged};
  Form form = kForms.at(stats_.programs % kForms.size());
  const auto is_refused = [&] {
    const auto index = static_cast<std::size_t>(form);
    return stats_.taken_forms.at(index) == 0 && stats_.unsupported_forms.at(index) >= 2;
  };
  for (int attempt = 0; attempt < 3 && is_refused(); ++attempt) form = rng.pick(kForms);
  return form;
}

Call ProgramMaker::fresh_call(Rng& rng) const {
  using enum Extent;
  const Theme theme{
      .extent = rng.pick({Ordinary, Ordinary, Ordinary, Single, Empty, Empty, ZeroDim}),
      .elements = rng.pick({Elements::Fractions, Elements::Whole, Elements::Unit}),
      .dtype = rng.one_in(3) ? reference::kAllDTypes.at(rng.below(reference::kComputedDTypeCount))
                             : DType::Float32,
      .turn = static_cast<std::uint64_t>(rng.below(24))};
  return builder_.build(theme, rng);
}

Case ProgramMaker::make(const std::function<std::optional<Call>()>& parent, Rng& rng) {
  constexpr int kAttempts = 4;
  const GeneratorContext& context = builder_.context;
  form_ = next_form(rng);
  for (int attempt = 1;; ++attempt) {
    std::optional<Call> accepted = form_ && !rng.one_in(4) ? std::nullopt : parent();
    Call call = accepted && !has_huge_gaps(*accepted) ? std::move(*accepted) : fresh_call(rng);
    if (rng.one_in(5)) builder_.edit(call, rng.below(1 << 20), rng);
    builder_.restrict_dtypes(call, rng);
    if (!form_) return program_around(std::move(call), context, rng);
    auto program = with_special_tensors(call, *form_, context, rng);
    // `--calls` is a limit for these too.
    if (program && (context.max_calls == 1 || program->calls.size() <= context.max_calls))
      return std::move(*program);
    if (attempt == kAttempts) return Case(std::move(call));
  }
}

void ProgramMaker::learn(const Observation& observed) {
  if (!form_) return;
  const auto index = static_cast<std::size_t>(*std::exchange(form_, std::nullopt));
  stats_.unsupported_forms.at(index) += observed.is_answer() ? 0 : 1;
  stats_.taken_forms.at(index) += observed.accepted() ? 1 : 0;
}

}  // namespace atenfuzz
