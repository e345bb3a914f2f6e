#include "harness/search/sweep.hpp"

#include <cstring>

#include "harness/case/wire.hpp"
#include "harness/generate/example/repair.hpp"
#include "harness/generate/generator.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

class SeededSource final : public CaseSource {
 public:
  SeededSource(const Schema& schema, const SearchSettings& settings, Sweep::Progress& progress,
               const std::optional<Domain>& domain, WorkerSession& session)
      : settings_(settings),
        domain_(domain),
        progress_(progress),
        context_(session.generator_context([this, &session](const Case& call) {
          const double draw = may_probe_ ? Rng(progress_.next_index).real(0, 1) : 1;
          return session.probe(call, progress_.stats.probe_backoff, draw).value_or(Observation{});
        })),
        generator_(schema, context_, settings.seed, progress.stats, progress.accepted,
                   settings.examples.contains(&schema) ? settings.examples.at(&schema)
                                                       : std::span<const Call>()) {
    if (settings.valid_only) reference_ = find_reference(schema, reference::Backend::Cpu);
  }

  std::optional<Case> next() override {
    while (progress_.next_index < settings_.cases) {
      may_probe_ = !std::exchange(progress_.is_unmade, true);
      std::optional<Case> made;
      if (domain_ && progress_.next_index % 3 != 0) {
        made.emplace(like_example());
      } else if (!settings_.valid_only) {
        made = generator_.make(progress_.next_index);
      } else if (auto call = generator_.make_valid(
                     progress_.next_index, std::bind_front(&SeededSource::validity_of, this))) {
        made.emplace(std::move(*call));
      }
      ++progress_.next_index;
      progress_.is_unmade = false;
      if (made) return made;
    }
    return std::nullopt;
  }

  void learn(Case test_case, const Observation& observed) override {
    if (!domain_ || progress_.next_index % 3 == 1) generator_.learn(test_case, observed);
  }

 private:
  Call like_example() const {
    Rng rng(Rng(settings_.seed).bits() + progress_.next_index);
    if (rng.one_in(5))
      return with_any_size_changed(
          *domain_, [&](const Call& call) { return context_.probe(call); }, rng);
    return domain_->draw(Shape(domain_->axes().size(), 65), rng).call;
  }

  Validity validity_of(const Call& call) const {
    if (!reference_) return Validity::Valid;
    const ReferenceCall asked(reference_, call, context_.target.release);
    return std::holds_alternative<reference::Outputs>(asked.answer()) ? asked.validity()
                                                                      : Validity::Invalid;
  }

  const SearchSettings& settings_;
  const std::optional<Domain>& domain_;
  Sweep::Progress& progress_;
  GeneratorContext context_;
  Generator generator_;
  reference::Overload reference_;
  bool may_probe_ = true;
};

}  // namespace

Sweep::Sweep(const SearchSettings& settings, const Path& scratch)
    : settings_(settings),
      runner_(settings, scratch, [this](std::string_view schema, WorkerSession& session) {
        SeededSource source(*decode<const Schema*>(schema, &settings_.context.catalog), settings_,
                            *progress_, domain_, session);
        session.search(source, settings_.scope());
      }) {
  if (settings.context.target.compiles()) batches_.emplace(settings, scratch);
}

Tally Sweep::run_in_batches(const Schema& schema, const CaseRunner::OnHit& on_hit) {
  Rng seeds(Rng(settings_.seed).bits() ^ stable_hash(schema.op));
  Tally tally{};
  std::vector<Case> batch;
  for (std::uint64_t made = 1; made <= settings_.cases; ++made) {
    if (auto program = batches_->make(schema, seeds.bits(), made % 4 == 0))
      batch.push_back(std::move(*program));
    if (batch.size() < batches_->batch_size() && made < settings_.cases) continue;
    for (BatchSearch::Result& result : batches_->examine(std::exchange(batch, {}))) {
      tally += result.tally;
      for (Hit& hit : result.hits) on_hit(std::move(hit));
    }
  }
  return tally;
}

void Sweep::learn_domain(const Schema& schema) {
  const bool is_wanted = !schema.is_aten() && settings_.examples.contains(&schema);
  if (!is_wanted && !domain_) return;
  domain_.reset();
  if (is_wanted) {
    domain_.emplace(settings_.examples.at(&schema).front(),
                    Domain::Options{.max_elements = settings_.max_elements}, [&](const Call& call) {
                      return runner_.observe(Case(call)).value_or(unsupported("it crashes"));
                    });
  }
  runner_.refresh();
  runner_.take_tally();
}

Tally Sweep::run(const Schema& schema, const CaseRunner::OnHit& on_hit) {
  if (batches_) return run_in_batches(schema, on_hit);
  learn_domain(schema);
  constexpr int kMostHangs = 20;
  Progress& progress = *progress_;
  std::memset(&progress, 0, sizeof progress);
  while (progress.next_index < settings_.cases && progress.stats.hangs < kMostHangs &&
         !runner_.is_disturbed()) {
    const auto death = runner_.perform(encode(&schema), schema, progress.stats, on_hit);
    // Later cases must not depend on the speed of the machine, and a huge offset says nothing of
    // the cases that are otherwise like it.
    if (death && !death->is_slow_for_its_size && !has_huge_gaps(death->test_case)) {
      death->record_in(progress.stats);
    }
  }
  return runner_.tally();
}

}  // namespace atenfuzz
