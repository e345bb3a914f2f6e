#include "harness/execute/libtorch/failure.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "harness/execute/libtorch/device_errors.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kAssertMark = "INTERNAL ASSERT FAILED at ";

/// An assert reads: CONDITION INTERNAL ASSERT FAILED at "FILE":LINE, please report a bug...
std::string assert_site(std::string_view message, std::size_t mark) {
  std::string_view condition = message.substr(0, mark);
  if (condition.ends_with(' ')) condition.remove_suffix(1);
  std::string_view file = message.substr(mark + kAssertMark.size());
  file = file.substr(0, file.find(':'));
  file.remove_prefix(file.find_last_of("/\"", file.size() - 2) + 1);
  if (file.ends_with('"')) file.remove_suffix(1);
  return fmt::format("{}: {}", file, condition);
}

bool says_it_is_unsupported(std::string_view message) {
  const std::string lower = lower_case(message);
  if (contains_any(lower, {"doesn't currently support", "fallback does not support",
                           "not yet supported", "is not differentiable with respect to argument",
                           "cannot be represented as a symint", "no pinned memory allocator",
                           "found no nvidia driver"})) {
    return true;
  }
  return contains_any(lower,
                      {"not implemented", "not supported", "unsupported", "not support",
                       "n't support", "only support", "not yet implemented", "only implemented"}) &&
         contains_any(lower, {"implemented for '", "type", "complex", "bool", "half", "float",
                              "integer", "integral"});
}

struct Accident {
  std::string_view wording;
  std::string_view site;
};

/// Errors from inside a step or a library that an operator uses, which no author meant for a user.
constexpr Accident kAccidents[] = {
    {"cannot reshape tensor of 0 elements", "an inner reshape is ambiguous"},
    {"view size is not compatible", "an inner view does not fit the strides"},
    {"MKL FFT error", kMklRefuses},
    {"could not create a", "oneDNN refuses the call"},
    {"could not construct a", "oneDNN refuses the call"},
    {"vector::_M_", "a vector is indexed out of range"},
    {"ArrayRef: ", "a list is indexed out of range"},
    {"basic_string::", "a string is indexed out of range"},
    {"array::at", "an array is indexed out of range"},
    {"map::at", "a map lacks a key"},
    {"_Map_base::at", "a map lacks a key"},
    {"ad optional access", "an empty optional is read"},
    {"ad_optional_access", "an empty optional is read"},
    {"tensor does not have a device", "an undefined tensor is used"},
    {"Expected a proper Tensor but got None", "an undefined tensor is used"},
    {"vector::reserve", "a vector is given a negative size"},
    {"cannot create std::vector", "a vector is given a negative size"},
    {"returned an invalid gradient", "a gradient has the wrong shape or dtype"},
};

Failure classify(std::string type, std::string message) {
  Failure failure{.type = std::move(type), .message = std::move(message)};
  if (classify_device_error(failure)) return failure;
  if (const std::size_t mark = failure.message.find(kAssertMark); mark != std::string::npos) {
    failure.kind = Failure::Kind::Assert;
    failure.site = assert_site(failure.message, mark);
  } else if (failure.type == "MemoryError" ||
             contains_any(failure.message, {"can't allocate memory", "out of memory"})) {
    failure.kind = Failure::Kind::OutOfMemory;
  } else if (contains_any(failure.message, {"the `-` operator"})) {
    failure.kind = Failure::Kind::Rejection;  // of bools, by design, whatever the error's type
  } else if (failure.type == "NotImplementedError" || says_it_is_unsupported(failure.message)) {
    failure.kind = Failure::Kind::Unsupported;
  } else {
    for (const Accident& accident : kAccidents) {
      if (contains_any(failure.message, {accident.wording})) failure.site = accident.site;
    }
  }
  return failure;
}

}  // namespace

bool spoils_process(const Failure& failure) { return leaves_device_unusable(failure.message); }

Failure classify_failure(std::string type, std::string message) {
  // A search meets the same few refusals again and again.
  constexpr std::size_t kSlots = 256;
  static std::array<std::optional<Failure>, kSlots> recent;
  std::optional<Failure>& slot = recent.at(stable_hash(message) % kSlots);
  if (!slot || slot->message != message || slot->type != type)
    slot = classify(std::move(type), std::move(message));
  return *slot;
}

}  // namespace atenfuzz
