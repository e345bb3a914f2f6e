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
                  [](const Hit&) {});
  return {order.child.data(), order.child_size};
}

void InputMutator::mutate_in_worker(std::string_view parents, WorkerSession& session) const {
  Order& order = *order_;
  const Catalog& catalog = settings_.context.catalog;
  const std::optional<Case> kept = parent_in(parents.substr(0, order.kept_size), catalog);
  const std::optional<Case> other = parent_in(parents.substr(order.kept_size), catalog);
  Rng rng(Rng(order.seed).bits());
  const bool stays = kept && std::ranges::count(overloads_, &kept->schema()) > 0 && !rng.one_in(4);
  const GeneratorContext context = session.generator_context([&](const Case& call) {
    CrashBackoff none{};
    return session.probe(call, none, 0).value_or(Observation{});
  });
  const Mutator mutator(stays ? kept->schema() : *rng.pick(overloads_), context);

  std::optional<Case> child;
  if (kept && order.kept_size > order.most) {
    child = somewhat_smaller(*kept, rng);  // libFuzzer asks for less than it gives only to minimize
  } else if (stays && !kept->is_program() && rng.one_in(4)) {
    const DType dtype = reference::kAllDTypes.at(rng.below(reference::kComputedDTypeCount));
    if (auto call = mutator.retype(kept->last(), dtype, rng)) child.emplace(std::move(*call));
  } else {
    const auto any = [&] { return other ? other : kept; };
    child = mutator.mutate({[&] { return stays ? kept : std::nullopt; }, any, any}, rng);
  }
  if (!child) child.emplace(mutator.builder().build(mutator.any_theme(rng), rng));
  const std::string text = compact(to_json(*child));
  if (text.size() <= order.most) order.child_size = text.copy(order.child.data(), text.size());
}

}  // namespace atenfuzz
