#include "harness/fuzz/input_mutator.hpp"

#include <algorithm>

#include "harness/case/read_json.hpp"
#include "harness/case/write_json.hpp"
#include "harness/triage/minimize.hpp"

namespace atenfuzz {
namespace {

std::optional<Case> parent_in(std::string_view text, const Catalog& catalog) {
  try {
    return is_blank(text) ? std::nullopt : std::optional(case_in_text(text, catalog));
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A few of the minimizer's steps, taken blindly: `-minimize_crash` is the judge.
Case somewhat_smaller(Case test_case, Rng& rng) {
  const std::int64_t rarity = rng.pick({2, 6, 20});
  std::int64_t steps = rng.pick({1, 1, 2, 6});
  return minimize(std::move(test_case),
                  [&](const Case&) { return rng.one_in(rarity) && steps-- > 0; });
}

}  // namespace

Case case_in_text(std::string_view text, const Catalog& catalog) {
  const Json json = parse_json(text, "the input");
  return read_case(case_in(Field(json, "the input")), catalog);
}

InputMutator::InputMutator(const Settings& settings, std::vector<const Schema*> overloads,
                           const Path& scratch)
    : settings_(settings),
      overloads_(std::move(overloads)),
      runner_(settings, scratch, std::bind_front(&InputMutator::mutate_in_worker, this)) {}

std::string_view InputMutator::mutate(std::string_view kept, std::string_view other,
                                      std::size_t most, std::uint64_t seed) {
  Order& order = *order_;
  order.seed = seed;
  order.most = std::min(most, order.child.size());
  order.kept_size = kept.size();
  order.child_size = 0;
  runner_.perform(std::string(kept) += other, *overloads_.front(), CaseRunner::Wait::Briefly,
                  [](const Violation&) {});
  return {order.child.data(), order.child_size};
}

void InputMutator::mutate_in_worker(std::string_view parents, WorkerSession& session) const {
  Order& order = *order_;
  const OracleContext& run = settings_.context;
  const GeneratorContext context{run.catalog, run.target, settings_.max_elements,
                                 std::bind_front(&WorkerSession::probe, &session)};
  const std::optional<Case> kept = parent_in(parents.substr(0, order.kept_size), run.catalog);
  Rng rng(Rng(order.seed).bits());

  // libFuzzer asks for less than it gives only when it minimizes.
  const Case child =
      kept && order.kept_size > order.most
          ? somewhat_smaller(*kept, rng)
          : child_of(kept, parent_in(parents.substr(order.kept_size), run.catalog), context, rng);
  const std::string text = compact(to_json(child));
  if (text.size() <= order.most) order.child_size = text.copy(order.child.data(), text.size());
}

Case InputMutator::child_of(const std::optional<Case>& kept, const std::optional<Case>& other,
                            const GeneratorContext& context, Rng& rng) const {
  const bool is_ours = kept && std::ranges::count(overloads_, kept->schema) > 0;
  const bool stays = is_ours && !rng.one_in(4);
  const Mutator mutator(stays ? *kept->schema : *rng.pick(overloads_), context);
  std::optional<Case> child;
  if (!stays) {
    if (kept && rng.one_in(3)) child = mutator.carry_over(*kept, rng);
  } else if (other && rng.one_in(4)) {
    child = mutator.splice(*kept, *other, rng);
  } else if (rng.one_in(4)) {
    child = mutator.retype(
        *kept, reference::kAllDTypes.at(rng.below(reference::kComputedDTypeCount)), rng);
  }
  if (child) return std::move(*child);
  if (!stays) return mutator.builder().build(mutator.any_theme(rng), rng);
  return rng.one_in(3) ? mutator.push_to_edge(*kept, rng) : mutator.vary(*kept, rng);
}

}  // namespace atenfuzz
