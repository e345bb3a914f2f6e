// What a job makes of a worker whose memory the target has overwritten.
#include "harness/search/case_runner.hpp"

#include "harness/case/wire.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

/// Every call asserts. One on a single element also changes the worker's copy of its shape.
class Scribbler final : public Target {
 public:
  const TargetInfo& info() const override { return info_; }
  const Catalog& catalog() const override { return testing::catalog(); }

  Observation run(const Case& test_case, const CallOptions& /*options*/) override {
    const Tensor& self = first_tensor(test_case);
    if (self.numel() == 1) const_cast<Tensor&>(self).shape[0] = 1000;
    return fails(Failure::Kind::Assert, "here");
  }

 private:
  TargetInfo info_ = target_on("cpu");
};

}  // namespace

TEST_CASE("a case that the call has overwritten is dropped, and the next is still judged") {
  Scribbler target;
  const SearchSettings settings{.target = target,
                                .context = {.catalog = target.catalog(), .target = target.info()}};
  const TemporaryFolder scratch;
  CaseRunner runner(settings, scratch.path());
  CHECK(runner.examine(make_case("custom::unary", {floats({1}, {1})}), "").empty());
  CHECK(runner.tally().deaths == 1);
  CHECK(runner.examine(make_case("custom::unary", {floats({2}, {1, 2})}), "").size() == 1);
}

TEST_CASE("a routine that meets an overwritten case costs a worker, unless no call has run") {
  Scribbler target;
  const SearchSettings settings{.target = target,
                                .context = {.catalog = target.catalog(), .target = target.info()}};
  const TemporaryFolder scratch;
  CaseRunner runner(settings, scratch.path(),
                    [](std::string_view kept, WorkerSession&) { decode<Case>(kept, &catalog()); });
  const Case pair = make_case("custom::unary", {floats({2}, {1, 2})});
  const auto meet_damage = [&] {
    runner.perform("damaged", pair.schema(), CaseRunner::Wait::Fully, [](const Hit&) {});
  };
  runner.examine(pair, "");
  CHECK_NOTHROW(meet_damage());
  CHECK_THROWS_AS(meet_damage(), Error);
}

}  // namespace atenfuzz::testing
