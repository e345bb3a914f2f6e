#include "harness/generate/example/repair.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace atenfuzz {
namespace {

/// Those that could be sizes.
std::vector<std::int64_t> numbers_in(std::string_view message) {
  constexpr std::int64_t kLargest = 512;
  std::vector<std::int64_t> numbers;
  const char* const end = message.data() + message.size();
  for (const char* at = message.data(); at < end;) {
    std::uint16_t number = 0;
    const auto [after, error] = std::from_chars(at, end, number);
    if (error == std::errc() && number <= kLargest) numbers.push_back(number);
    at = std::max(after, at + 1);
  }
  return numbers;
}

std::vector<std::int64_t*> sizes_in(Shapes& shapes) {
  std::vector<std::int64_t*> sizes;
  for (Shape& shape : shapes) {
    for (std::int64_t& size : shape) sizes.push_back(&size);
  }
  return sizes;
}

}  // namespace

Call with_any_size_changed(const Domain& domain, const Probe& probe, Rng& rng) {
  constexpr int kAttempts = 24;
  Shapes shapes = shapes_of(domain.example());
  const std::vector<std::int64_t*> sizes = sizes_in(shapes);
  if (sizes.empty()) return domain.example();
  std::int64_t* const changed = rng.pick(sizes);
  *changed = rng.pick<std::int64_t>({0, 1, 2, *changed + 1});
  const auto made = [&] { return domain.resized(shapes, Values::Copied, rng); };
  std::optional<Failure> failure = probe(made()).failure;
  for (int attempt = 0; failure && attempt < kAttempts; ++attempt) {
    const std::vector<std::int64_t> numbers = numbers_in(failure->message);
    std::vector<std::int64_t*> named = sizes;
    std::erase_if(named, [&](std::int64_t* it) {
      return it == changed || std::ranges::count(numbers, *it) == 0;
    });
    if (named.empty()) break;
    std::int64_t& size = *rng.pick(named);
    const std::int64_t before = std::exchange(size, rng.pick(numbers));
    std::optional<Failure> next = probe(made()).failure;
    // Other words are from another check. It is a later one if they do not name the new size.
    const auto words = [](const Failure& it) {
      std::string letters = it.message;
      std::erase_if(letters, [](char c) { return c >= '0' && c <= '9'; });
      return letters;
    };
    if (!next || (words(*next) != words(*failure) &&
                  std::ranges::count(numbers_in(next->message), size) == 0)) {
      failure = std::move(next);
    } else {
      size = before;
    }
  }
  return made();
}

}  // namespace atenfuzz
