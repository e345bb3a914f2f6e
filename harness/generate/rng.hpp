// The generator's source of choices. They are the same on every machine, unlike those of <random>.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace atenfuzz {

class Rng {
 public:
  /// `turn` drives `in_turn`, and `seed` everything else.
  explicit Rng(std::uint64_t seed, std::uint64_t turn = 0) : state_(seed), turn_(turn) {}

  /// SplitMix64.
  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  /// From 0 to `count` - 1; 0 if there is no such number.
  std::int64_t below(std::int64_t count) {
    return count > 1 ? static_cast<std::int64_t>(((bits() >> 32) * count) >> 32) : 0;
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  double real(double low, double high) {
    return low + ((high - low) * static_cast<double>(bits() >> 11) * 0x1p-53);
  }
  bool one_in(std::int64_t count) { return below(count) == 0; }

  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  template <class Range>
  const auto& pick(const Range& options) {
    return options[below(std::ssize(options))];
  }

  template <class Range>
  void shuffle(Range& items) {
    for (std::int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

  /// Like `below`, but not left to luck: over successive turns, a series of these choices goes
  /// through every combination. Each is offset by the earlier ones, so that all vary from the
  /// start.
  std::int64_t in_turn(std::int64_t count) {
    if (count <= 1) return 0;
    offset_ += turn_ % count;
    turn_ /= count;
    return static_cast<std::int64_t>(offset_ % count);
  }
  template <class T>
  T pick_in_turn(std::initializer_list<T> options) {
    return options.begin()[in_turn(std::ssize(options))];
  }
  template <class Range>
  const auto& pick_in_turn(const Range& options) {
    return options[in_turn(std::ssize(options))];
  }

 private:
  std::uint64_t state_;
  std::uint64_t turn_;
  std::uint64_t offset_ = 0;
};

}  // namespace atenfuzz
