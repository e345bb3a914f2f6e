// What a job makes of a worker whose memory the target has overwritten.
#include "harness/campaign/lab.hpp"

#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

/// Every call asserts. One on a single element also changes the worker's copy of its shape.
class Scribbler final : public Target {
 public:
  const TargetInfo& info() const override { return info_; }
  const Catalog& catalog() const override { return testing::catalog(); }

  Outcome run(const Case& test_case, const CallOptions& /*options*/) override {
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
  const Settings settings{.target = target,
                          .bench = {.catalog = target.catalog(), .target = target.info()},
                          .known = KnownFindings()};
  const TemporaryFolder scratch;
  Lab lab(settings, scratch.path());
  CHECK(lab.examine(make_case("custom::unary", {floats({1}, {1})}), "").empty());
  CHECK(lab.tally().deaths == 1);
  CHECK(lab.examine(make_case("custom::unary", {floats({2}, {1, 2})}), "").size() == 1);
}

}  // namespace atenfuzz::testing
