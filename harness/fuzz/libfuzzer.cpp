#include "harness/fuzz/libfuzzer.hpp"

#include <array>
#include <cstdlib>

#include "harness/support/command.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names
extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*test)(const std::uint8_t*, std::size_t));
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace atenfuzz {
namespace {

FuzzTarget* target_in_use = nullptr;

/// libFuzzer clears and scans these on every run, so there are few.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] alignas(
    64) std::array<std::uint8_t, 1024> keep_counters;

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t mutate_into(std::uint8_t* out, std::string_view kept, std::string_view other,
                        std::size_t most, unsigned seed) {
  const std::string_view child = target_in_use->mutate(kept, other, most, seed);
  return child.size() > most ? 0 : child.copy(reinterpret_cast<char*>(out), most);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  target_in_use->test(as_text(data, size));
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  return mutate_into(data, as_text(data, size), {}, most, seed);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* first, std::size_t first_size,
                                                 const std::uint8_t* second,
                                                 std::size_t second_size, std::uint8_t* out,
                                                 std::size_t most, unsigned seed) {
  return mutate_into(out, as_text(first, first_size), as_text(second, second_size), most, seed);
}
// NOLINTEND(readability-identifier-naming)

void run_libfuzzer(FuzzTarget& target, std::vector<std::string> arguments) {
  target_in_use = &target;
  std::vector<char*> pointers = argv_of(arguments);
  int count = static_cast<int>(arguments.size());
  char** first = pointers.data();
  std::exit(LLVMFuzzerRunDriver(&count, &first, LLVMFuzzerTestOneInput));
}

void keep_input() {
  static std::size_t unused = 0;
  show_feature(keep_counters.data(), unused++ % (keep_counters.size() * 8));
}

void show_feature(std::uint8_t* counters, std::size_t feature) {
  constexpr std::array<std::uint8_t, 8> kCounts = {1, 2, 3, 4, 8, 16, 32, 128};
  counters[feature / 8] = kCounts.at(feature % 8);
}

std::int64_t mutate_with_libfuzzer(std::int64_t integer) {
  LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&integer), sizeof integer, sizeof integer);
  return integer;
}

}  // namespace atenfuzz
