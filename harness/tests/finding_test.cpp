// What makes two faults one finding, and two findings one cause.
#include "harness/triage/finding.hpp"

#include <csignal>

#include "harness/search/death.hpp"
#include "harness/tests/support.hpp"

namespace atenfuzz::testing {
namespace {

Case zeros_case(std::string_view op, Shape shape, DType dtype = DType::Float32) {
  const Tensor tensor = Tensor::zeros(dtype, std::move(shape));
  return make_case(op, List(op.ends_with(".out") ? 2 : 1, tensor));
}

Hit wrong_value(Case test_case) {
  return {{.symptom = "value", .site = "the result's values"}, std::move(test_case)};
}

Hit crash_in(std::string function, Case test_case, int signal = SIGSEGV) {
  const std::vector<Frame> stack = {{std::move(function), "libtorch_cpu.so"}};
  return {violation_of({.kind = Death::Kind::Signal, .code = signal, .in_step = true}, stack),
          std::move(test_case)};
}

}  // namespace

TEST_CASE("an id never changes, since users store it") {
  CHECK(id_of(wrong_value(zeros_case("neg", {0}))) == "5549140bb85e6a07");
  CHECK(id_of(crash_in("at::native::kernel()", zeros_case("neg", {0}))) == "97889d4bf3914afa");
}

TEST_CASE("a mismatch's id depends on its edge class, and not on sizes or dtypes") {
  const auto id = [](Shape shape, DType dtype = DType::Float32) {
    return id_of(wrong_value(zeros_case("neg", std::move(shape), dtype)));
  };
  CHECK(id({0}) == id({3, 0}, DType::Int8));
  CHECK(id({1}) == id({2, 2}));
  CHECK(id({0}) != id({1}));
  CHECK(id({}) != id({1}));
}

TEST_CASE("a crash's id depends on its overload and site, and not on its case or signal") {
  const std::string id = id_of(crash_in("kernel<float>()", zeros_case("neg", {0}), SIGFPE));
  CHECK(id == id_of(crash_in("kernel<double>()", zeros_case("neg", {2}), SIGABRT)));
  CHECK(id != id_of(crash_in("other_kernel()", zeros_case("neg", {0}))));
  CHECK(id != id_of(crash_in("kernel<float>()", zeros_case("neg.out", {0}))));
}

TEST_CASE("crashes at one site share a cause, unless the site has no name") {
  const auto cause = [](const char* function, const char* op) {
    return cause_of(crash_in(function, zeros_case(op, {0})));
  };
  CHECK(cause("kernel()", "neg") == "kernel");
  CHECK(cause("kernel()", "custom::unary") == "kernel");
  CHECK(cause("", "neg") != cause("", "custom::unary"));
}

TEST_CASE("a crash in the allocator, or after the call, is attributed to a damaged heap") {
  const std::vector<Frame> in_free = {{"cfree", "libc.so.6"}, {"bystander()", "libtorch_cpu.so"}};
  CHECK(violation_of({.code = SIGABRT, .in_step = true}, in_free).site == kDamagedHeap);
  CHECK(violation_of({.code = SIGSEGV, .in_step = false}, {&in_free[1], 1}).site == kDamagedHeap);
}

TEST_CASE("mismatches share a cause only among the forms of one operator") {
  const auto cause = [](const char* op) { return cause_of(wrong_value(zeros_case(op, {0}))); };
  CHECK(cause("neg") == "neg: value: the result's values [empty]");
  CHECK(cause("neg") == cause("neg.out"));
  CHECK(cause("neg") != cause("hidden::neg"));
}

TEST_CASE("only a confirmed finding that is not known fails a job") {
  Finding finding = finding_of(wrong_value(zeros_case("neg", {0})), catalog(), target_on("cpu"));
  CHECK_FALSE(finding.is_new());
  finding.confirmed = true;
  CHECK(finding.is_new());
  finding.known = true;
  CHECK_FALSE(finding.is_new());
}

TEST_CASE("a finding is written as it was read, with the members that a user has added") {
  Hit hit = wrong_value(zeros_case("neg", {300}));
  hit.expected =
      outcome_of(Observation{.outputs = {Tensor::zeros(DType::Float32, {300}), NAN, None{}}});
  hit.expected.deviation = INFINITY;
  hit.actual = outcome_of(fails(Failure::Kind::Assert));
  hit.actual.error = "IndexError";
  Json stored = finding_of(hit, catalog(), target_on("cpu")).to_json();
  stored["ticket"] = {{"number", 7}};
  CHECK(read_as<Finding>(Field(stored, "a finding")).to_json() == stored);
  stored["expected"]["outputs"][0]["shape"][0] = "long";
  CHECK_THROWS_MATCHES(read_as<Finding>(Field(stored, "a finding")), Error,
                       says("expected.outputs[0].shape[0]"));
}

TEST_CASE("a right value that its dtype cannot hold is read back as it was written") {
  const ReportedOutput right{.dtype = DType::UInt8, .data = {Number{.integer = 256}}};
  const Json stored = right.to_json();
  CHECK(ReportedOutput::from_json(Field(stored, "finding")).to_json() == stored);
}

}  // namespace atenfuzz::testing
