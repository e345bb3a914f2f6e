// A libFuzzer program for the part of atenfuzz that $SUBJECT names. A decoder may refuse its input
// with an `Error`. Any other exception, a sanitizer's report or a broken round trip is a fault.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "harness/case/read_json.hpp"
#include "harness/case/wire.hpp"
#include "harness/case/write_json.hpp"
#include "harness/execute/peer/protocol.hpp"
#include "harness/generate/mutator.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/oracle/reference_call.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/triage/known.hpp"

namespace atenfuzz {
namespace {

constexpr std::int64_t kMostElements = 256;

/// Only its schemas are used. No operator is called.
const Target& target() {
  static const auto opened = open_target({.torch = to_string(kDefaultRelease)});
  return *opened;
}

const Catalog& catalog() { return target().catalog(); }

const Schema& any_overload(Rng& rng) {
  static const auto overloads = testable(catalog().select({}), catalog());
  return *rng.pick(overloads);
}

Mutator mutator_of(const Schema& schema) {
  static const GeneratorContext context{catalog(), target().info(), kMostElements,
                                        [](const Case&) { return Observation{}; }};
  return Mutator(schema, context);
}

Call any_call(Rng& rng) {
  const Mutator mutator = mutator_of(any_overload(rng));
  return mutator.builder().build(mutator.any_theme(rng), rng);
}

template <class Decode>
auto unless_refused(const Decode& decode) -> std::optional<decltype(decode())> {
  try {
    return decode();
  } catch (const Error&) {
    return std::nullopt;
  }
}

Case parse_case(std::string_view text) {
  const Json json = parse_json(text, "input");
  return read_case(case_in(Field(json, "input")), catalog());
}

/// Millions of zeros are read quickly, but would take all the time if they were walked.
bool is_quick(const Case& test_case) {
  return std::ranges::all_of(tensors_in(test_case), [](const Tensor* tensor) {
    return tensor->numel() <= 16 * kMostElements;
  });
}

void check_round_trips(const Case& test_case) {
  const std::string text = compact(to_json(test_case));
  const std::string bytes = encode(test_case);
  if (compact(to_json(parse_case(text))) != text ||
      encode(decode<Case>(bytes, &catalog())) != bytes) {
    throw std::logic_error("a round trip changes " + text);
  }
}

Path file_with(std::string_view text) {
  static const Descriptor file(memfd_create("input", 0));
  checked(ftruncate(file.get(), 0), "empty the input");
  checked(pwrite(file.get(), text.data(), text.size(), 0), "write the input");
  return fmt::format("/proc/self/fd/{}", file.get());
}

void fuzz_case(std::string_view text) {
  const auto test_case = unless_refused([&] { return parse_case(text); });
  if (test_case && is_quick(*test_case)) check_round_trips(*test_case);
}

/// The input as it is, and as a series of changes to the bytes of a real case.
void fuzz_wire(std::string_view input) {
  Rng rng(stable_hash(input.substr(0, 2)));
  const Call real = any_call(rng);
  for (std::string bytes :
       {std::string(input), encode(Case(real)), encode(Observation{.outputs = real.args})}) {
    for (std::size_t i = 2; i + 1 < input.size() && bytes != input; i += 2) {
      bytes[static_cast<unsigned char>(input[i]) % bytes.size()] = input[i + 1];
    }
    unless_refused([&] { return encode(decode<Case>(bytes, &catalog())); });
    unless_refused([&] { return encode(decode<Observation>(bytes)); });
  }
}

/// What an oracle relies on in an outcome's tensors.
void check_tensors(const List& values) {
  for (const Tensor* tensor : tensors_in(values)) {
    const bool has_shape = std::ranges::all_of(tensor->shape, [](auto size) { return size >= 0; });
    if (!has_shape || tensor->numel() != std::ssize(tensor->data) / item_size(tensor->dtype)) {
      throw std::logic_error("a tensor's shape and data disagree");
    }
  }
}

/// The input as each of a peer's messages.
void fuzz_protocol(std::string_view text) {
  const auto json = unless_refused([&] { return parse_json(text, "input"); });
  if (!json) return;
  const Field message(*json, "input");
  unless_refused([&] { return read_as<Description>(message); });
  unless_refused([&] { return read_request(message, catalog()); });
  if (const auto outcome = unless_refused([&] { return read_reply(message); })) {
    check_tensors(outcome->outputs);
    if (outcome->backward) check_tensors(outcome->backward->gradients);
  }
}

void fuzz_known(std::string_view text) {
  static const Json stored = Json::parse(R"({
      "id": "a6c637a99959d1b9", "title": "it crashes", "op": "aten::add.Tensor", "kind": "crash",
      "oracle": "sandbox", "symptom": "fatal-signal", "cause": "kernel", "expected": {}, "actual": {},
      "confirmed": true, "known": false, "hits": 1, "target": {"release": "2.1.0", "device": "cpu"},
      "case": {"op": "aten::add.Tensor", "args": {"self": [{"dtype": "float16", "shape": [0]}]}}})");
  static const auto finding = read_as<Finding>(Field(stored, "a finding"));
  const Path file = file_with(text);
  const auto known = unless_refused([&] { return KnownFindings({&file, 1}); });
  if (known) known->reason_for(finding);
}

void fuzz_tolerance(std::string_view text) {
  const auto read = unless_refused([&] { return Tolerances(file_with(text)); });
  if (!read) return;
  read->widen({}, *catalog().find("add.Tensor"), DType::Float32);
  if (compact(Tolerances(file_with(compact({{"entries", read->to_json()}}))).to_json()) !=
      compact(read->to_json())) {
    throw std::logic_error("a round trip changes the tolerances");
  }
}

void fuzz_names(std::string_view text) {
  Type::parse(text).holds(List{None{}});
  parse_release(text);
  glob_names(std::string(text), "aten::add.Tensor");
  if (catalog().find(text) == nullptr) catalog().suggestion(text);
}

std::optional<Call> child_of(const Call& parent, Rng& rng) {
  const Mutator mutator = mutator_of(*parent.schema);
  switch (rng.below(7)) {
    case 0: return mutator.splice(parent, any_call(rng), rng);
    case 1: return mutator_of(any_overload(rng)).carry_over(parent, rng);
    case 2:
      return mutator.retype(
          parent, reference::kAllDTypes.at(rng.below(reference::kComputedDTypeCount)), rng);
    case 3:
    case 4: return mutator.vary(parent, rng);
    default: return mutator.push_to_edge(parent, rng);
  }
}

/// Mutates the input, as `fuzz` does from a user's corpus, or else from a generated case.
void fuzz_mutator(std::string_view text) {
  constexpr int kGenerations = 8;
  Rng rng(stable_hash(text));
  auto given = unless_refused([&] { return parse_case(text); });
  const bool is_usable =
      given && !given->is_program() && is_quick(*given) && !why_skipped(given->schema(), catalog());
  Call line = is_usable ? std::move(given->last()) : any_call(rng);
  for (int generation = 0; generation < kGenerations; ++generation) {
    line = child_of(line, rng).value_or(line);
    check_round_trips(Case(line));
    const auto overload = find_reference(*line.schema, reference::Backend::Cpu);
    if (overload && !has_large_argument(line))
      ReferenceCall(overload, line, kDefaultRelease).answer();
  }
}

}  // namespace
}  // namespace atenfuzz

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace atenfuzz;
  static const std::map<std::string_view, void (*)(std::string_view)> subjects = {
      {"case", fuzz_case},           {"wire", fuzz_wire},   {"known", fuzz_known},
      {"tolerance", fuzz_tolerance}, {"names", fuzz_names}, {"mutator", fuzz_mutator},
      {"protocol", fuzz_protocol}};
  static const char* const chosen = std::getenv("SUBJECT");
  subjects.at(chosen != nullptr ? chosen : "case")({reinterpret_cast<const char*>(data), size});
  return 0;
}
