// libFuzzer's callbacks, as an interface.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace atenfuzz {

class FuzzTarget {
 public:
  virtual ~FuzzTarget() = default;

  /// Makes an input of at most `most` bytes from one that libFuzzer has kept, or from two: `other`
  /// is empty unless it asks for a crossover. The result lasts until the next call. If it is empty,
  /// libFuzzer asks again.
  virtual std::string_view mutate(std::string_view kept, std::string_view other, std::size_t most,
                                  std::uint64_t seed) = 0;
  virtual void test(std::string_view input) = 0;
};

/// `arguments` are those of an ordinary libFuzzer program, its name first. libFuzzer ends the
/// process when it is done. The callbacks must not throw.
[[noreturn]] void run_libfuzzer(FuzzTarget& target, std::vector<std::string> arguments);

/// Makes libFuzzer keep the input under test, by showing it a feature that it has not seen.
void keep_input();

/// Gives the feature a count by which libFuzzer tells it from the seven that share its counter.
void show_feature(std::uint8_t* counters, std::size_t feature);

/// One of libFuzzer's own mutations. Only `mutate` may call it.
std::int64_t mutate_with_libfuzzer(std::int64_t integer);

}  // namespace atenfuzz
