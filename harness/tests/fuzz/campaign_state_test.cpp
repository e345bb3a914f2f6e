// What a campaign's processes share: the corpus, the schedule and the counts of faults.
#include "harness/case/wire.hpp"
#include "harness/execute/sandbox/child.hpp"
#include "harness/fuzz/corpus.hpp"
#include "harness/fuzz/fault_counts.hpp"
#include "harness/fuzz/faulty_calls.hpp"
#include "harness/fuzz/schedule.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {

TEST_CASE("a case that has been written over does not enter the corpus") {
  Corpus corpus(catalog());
  Case damaged = make_case("custom::unary", {floats({2}, {1, 2})});
  tensors_in(damaged).front()->shape[0] = 1000;
  CHECK_THROWS_AS(corpus.add(damaged, damaged.schema(), false), DamagedMessage);
  CHECK(corpus.entries().empty());
}

TEST_CASE("cases that workers add at once all outlive them") {
  Corpus corpus(catalog());
  const Case kept = make_case("custom::unary", {floats({2}, {1, 2})});
  const auto add_many = [&](const Channel&) {
    for (int i = 0; i < 1000; ++i) corpus.add(kept, kept.schema(), false);
  };
  Child first(add_many);
  Child second(add_many);
  first.wait();
  second.wait();
  const auto entries = corpus.entries_of(kept.schema());
  REQUIRE(entries.size() == 2000);
  CHECK(corpus.case_of(*entries.back()) == kept);
  CHECK(corpus.entries_of(*catalog().find("add.Tensor")).empty());
}

TEST_CASE("time goes to the overload that yields, leaves it when it dries up, and starves none") {
  constexpr std::size_t kOverloads = 20;
  Schedule schedule(kOverloads);
  Rng rng(1);
  const auto turns_if_rich = [&](std::size_t rich) {
    std::array<int, kOverloads> turns{};
    for (int turn = 0; turn < 4000; ++turn) {
      const std::size_t overload = schedule.next(rng);
      schedule.record(overload, overload == rich ? 5 : 0, 0.01);
      ++turns.at(overload);
    }
    return turns;
  };
  const auto early = turns_if_rich(3);
  CHECK(early[3] > 5 * early[7]);
  CHECK(std::ranges::min(early) > 0);
  turns_if_rich(7);
  const auto late = turns_if_rich(7);
  CHECK(late[7] > 5 * late[3]);
}

TEST_CASE("while nothing yields, time goes by shares, and each new root adds to a share") {
  constexpr std::size_t kOverloads = 20;
  Schedule schedule(kOverloads);
  schedule.set_share(1, 0.25);
  for (int roots = 0; roots < 3; ++roots) schedule.add_root(2);
  Rng rng(1);
  std::array<int, kOverloads> turns{};
  for (int turn = 0; turn < 8000; ++turn) {
    const std::size_t overload = schedule.next(rng);
    schedule.record(overload, 0, 0.01);
    ++turns.at(overload);
  }
  CHECK(turns[0] > 3 * turns[1]);
  CHECK(turns[2] > 3 * turns[0]);
}

TEST_CASE("a call that shows a new root is kept, and offered to other overloads that are like it") {
  Corpus corpus(catalog());
  FaultyCalls faulty_calls(corpus);
  const Case faulty = make_case("custom::unary", {floats({2}, {1, 2})});
  Finding finding;
  finding.root = "unary crashes";
  finding.confirmed = finding.known = true;
  CHECK_FALSE(faulty_calls.add(finding, faulty));
  finding.known = false;
  CHECK(faulty_calls.add(finding, faulty));
  CHECK_FALSE(faulty_calls.add(finding, faulty));
  CHECK(corpus.entries().size() == 1);

  Rng rng(1);
  CHECK(faulty_calls.pick_for(*catalog().find("neg"), rng) == faulty.last());
  CHECK_FALSE(faulty_calls.pick_for(faulty.schema(), rng));
  CHECK_FALSE(faulty_calls.pick_for(*catalog().find("cat"), rng));
}

TEST_CASE("a fault is investigated once, or a few times if it does not repeat") {
  FaultCounts fault_counts;
  CHECK(fault_counts.add(1, {}));
  CHECK_FALSE(fault_counts.add(1, {}));
  int investigations = 0;
  for (int i = 0; i < 10; ++i) {
    if (!fault_counts.add(3, {})) continue;
    ++investigations;
    fault_counts.settle(3, Finding{});
  }
  CHECK(investigations == 3);
  CHECK(fault_counts.count(1) == 2);
  CHECK(fault_counts.count(3) == 10);
}

TEST_CASE("a known fault hides only the hits that have what it needs, and not all of those") {
  using enum Condition;
  Finding known;
  known.confirmed = known.known = true;
  known.trigger = {.conditions = {Empty, SixteenBit}};
  FaultCounts fault_counts;
  int investigations = 0;
  for (int i = 0; i < 100; ++i) {
    if (!fault_counts.add(1, {Empty, SixteenBit, Strided})) continue;
    ++investigations;
    fault_counts.settle(1, known);
  }
  CHECK(investigations == 3);  // the 1st, the 8th and the 64th
  CHECK(fault_counts.add(1, {Empty}));
}

}  // namespace atenfuzz::testing
