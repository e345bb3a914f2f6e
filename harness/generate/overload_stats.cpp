#include "harness/generate/overload_stats.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"

namespace atenfuzz {
namespace {

enum Feature : std::uint8_t {
  Absent,
  Zero,
  Negative,
  Huge,
  Positive,
  Empty,
  Strided,
  Smaller,
  Larger,
  FirstLength,  // of a list, or a tensor's rank
  FirstDType = FirstLength + 8,
  FeatureCount = FirstDType + reference::kDTypeCount,
};

static_assert(FeatureCount <= 64, "the features that an argument has are kept in one word");

template <class Visit>
void for_each_feature(const Value& value, const Tensor*& first, const Visit& visit) {
  const auto visit_length = [&](std::size_t length) {
    visit(FirstLength + std::min<std::size_t>(length, 7));
  };
  if (const auto* tensor = value.get_if<Tensor>()) {
    if (first == nullptr) first = tensor;
    visit_length(tensor->shape.size());
    visit(FirstDType + static_cast<int>(tensor->dtype));
    if (tensor->data.empty()) visit(Empty);
    if (tensor->strides) visit(Strided);
    if (tensor->data.size() != first->data.size()) {
      visit(tensor->data.size() < first->data.size() ? Smaller : Larger);
    }
  } else if (const auto* list = value.get_if<List>()) {
    if (list->empty() || !list->front().is<Tensor>()) visit_length(list->size());
    for (const Value& item : *list) for_each_feature(item, first, visit);
  } else if (const auto* integer = value.get_if<std::int64_t>()) {
    const bool is_huge = *integer >= INT32_MAX || *integer <= INT32_MIN;
    visit(is_huge ? Huge : *integer < 0 ? Negative : *integer == 0 ? Zero : Positive);
  } else if (const auto* flag = value.get_if<bool>()) {
    visit(*flag ? Positive : Zero);
  } else if (value.is<None>()) {
    visit(Absent);
  }
}

/// Visits the tally of each of the case's features once.
template <class Tallies, class Visit>
void for_each_tally(const Case& test_case, Tallies& tallies, const Visit& visit) {
  const Tensor* first = nullptr;
  std::size_t position = 0;
  const auto visit_features = [&](const Value& value) {
    std::uint64_t seen = 0;
    for_each_feature(value, first, [&](std::size_t feature) {
      if ((seen >> feature & 1) == 0)
        visit(tallies[((position * FeatureCount) + feature) % tallies.size()]);
      seen |= std::uint64_t{1} << feature;
    });
    ++position;
  };
  std::ranges::for_each(test_case.last().args, visit_features);
  if (!test_case.is_program()) return;
  for (const Input& input : test_case.inputs) {
    first = &test_case.inputs.front().tensor;
    visit_features(input.tensor);
  }
  for (const Call& call : std::span(test_case.calls).first(test_case.calls.size() - 1)) {
    visit(tallies[(call.schema->index * std::size_t{7919}) % tallies.size()]);
  }
}

}  // namespace

void AcceptedCalls::add(const Call& call) {
  static std::string bytes;
  encode(call, bytes);
  Ring& ring = edge_class(call) == EdgeClass::Empty ? empty_ : full_;
  if (bytes.size() > ring.slots.front().bytes.size()) return;
  Slot& slot = ring.slots[ring.added++ % ring.slots.size()];
  slot.size = bytes.copy(slot.bytes.data(), bytes.size());
}

std::optional<Call> AcceptedCalls::pick(Rng& rng, const Catalog& catalog) const {
  const Ring& ring = full_.added == 0 || (empty_.added > 0 && rng.one_in(4)) ? empty_ : full_;
  if (ring.added == 0) return std::nullopt;
  const Slot& slot =
      ring.slots[rng.below(std::min<std::int64_t>(ring.added, std::ssize(ring.slots)))];
  return decode<Call>({slot.bytes.data(), slot.size}, &catalog);
}

void DTypeRecord::add(DType dtype, const Observation& outcome) {
  const auto index = static_cast<std::size_t>(dtype);
  if (outcome.accepted()) {
    accepted_[index] = true;
  } else {
    refusals_[index] += outcome.failure->kind == Failure::Kind::Unsupported ? 2 : 1;
  }
}

bool DTypeRecord::is_refused(DType dtype) const {
  const auto index = static_cast<std::size_t>(dtype);
  return !accepted_[index] && refusals_[index] >= 2;
}

std::optional<DType> DTypeRecord::put_on_trial(Theme& theme, Rng& rng) const {
  theme.dtype = improve(theme.dtype, rng);
  // Many operators return early for an empty tensor, whatever its dtype.
  return theme.extent != Extent::Empty ? std::optional(theme.dtype) : std::nullopt;
}

DType DTypeRecord::improve(DType dtype, Rng& rng) const {
  if (!is_refused(dtype) || rng.one_in(8)) return dtype;
  std::vector<DType> taken;
  for (const DType other : reference::kAllDTypes) {
    if (accepted_[static_cast<std::size_t>(other)]) taken.push_back(other);
  }
  return taken.empty() ? dtype : rng.pick(taken);
}

void CrashBackoff::add(const Case& test_case, bool died) {
  if (died) ++deaths_;
  // Runs are counted from the first death on, so that a sound overload pays nothing.
  if (deaths_ == 0) return;
  for_each_tally(test_case, features_, [&](Tally& tally) {
    ++tally.runs;
    if (died) ++tally.deaths;
  });
}

double CrashBackoff::allowance(const Case& test_case) const {
  if (deaths_ == 0) return 1;
  double worst = 0;
  for_each_tally(test_case, features_, [&](const Tally& tally) {
    worst = std::max(worst, tally.deaths / (tally.runs + 2.0));
  });
  return 1 / std::max(1.0, worst * worst * deaths_ * 2);
}

}  // namespace atenfuzz
