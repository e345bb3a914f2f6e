#include "fuzzers/fuzzer.hpp"

#include <unistd.h>

#include <cstdio>
#include <ranges>

#include "harness/campaign/setup.hpp"
#include "harness/fuzz/standalone.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/support/environment.hpp"

namespace atenfuzz {
namespace {

/// libFuzzer's `-merge` and `-fork` compare inputs by their features, so each block needs its own.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] alignas(
    64) std::array<std::uint8_t, 1 << 17> block_counters;

/// Settings come from the environment, which libFuzzer hands on to the processes that it starts.
std::vector<std::string> setting(const char* name, char separator) {
  const std::string value = environment_variable(name);
  std::vector<std::string> items;
  for (const auto item : std::views::split(value, separator)) {
    if (!item.empty()) items.emplace_back(item.begin(), item.end());
  }
  return items;
}

TestOptions options_from_environment() {
  TestOptions options{.oracles = setting("ATENFUZZ_ORACLES", ',')};
  for (const std::string& torch : setting("ATENFUZZ_TORCH", '\0')) options.target.torch = torch;
  for (const std::string& device : setting("ATENFUZZ_DEVICE", '\0')) options.target.device = device;
  for (const std::string& path : setting("ATENFUZZ_LOAD", ':')) {
    options.target.libraries.emplace_back(path);
  }
  for (const std::string& path : setting("ATENFUZZ_KNOWN", ':')) options.known.emplace_back(path);
  return options;
}

std::vector<const Schema*> overloads_of(std::string_view family, const Catalog& catalog) {
  std::vector<const Schema*> overloads = catalog.select(setting("ATENFUZZ_OPS", ','));
  std::erase_if(overloads, [&](const Schema* schema) {
    return !family.empty() && !matches_any_glob(reference::base_operator(schema->name), family);
  });
  if (overloads.empty()) throw Error("ATENFUZZ_OPS names no operator of this fuzzer's family");
  return testable(std::move(overloads), catalog, /*makes_special_tensors=*/false);
}

}  // namespace

int fuzz_family(std::string_view family, int argc, char** argv) {
  try {
    const Setup setup(options_from_environment());
    Standalone target(*setup.settings, overloads_of(family, setup.target->catalog()),
                      block_counters);
    // The user's own flags come later, and so win.
    std::vector<std::string> arguments = {argv[0], "-max_len=65536"};
    arguments.insert(arguments.end(), argv + 1, argv + argc);
    run_libfuzzer(target, std::move(arguments));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "atenfuzz: %s\n", printable(error.what()).c_str());
    return 2;
  }
}

}  // namespace atenfuzz
