#include "reference_impl/ops/factory/factory.hpp"

#include <algorithm>
#include <utility>

namespace atenfuzz::reference::ATENFUZZ_BACKEND {

MemoryFormat Reader<MemoryFormat>::read(const Value& value) {
  const std::string& name = PlainReader<std::string>::read(value);
  if (name == "contiguous_format") return MemoryFormat::Contiguous;
  if (name == "preserve_format") return MemoryFormat::Preserve;
  if (name == "channels_last") return MemoryFormat::ChannelsLast;
  if (name == "channels_last_3d") return MemoryFormat::ChannelsLast3d;
  decline("the memory format is not known");
}

void check_format(const OptionalFormat& format, Sizes shape) {
  require((format != MemoryFormat::ChannelsLast || shape.size() == 4) &&
              (format != MemoryFormat::ChannelsLast3d || shape.size() == 5),
          "the memory format is for another rank");
}

Blank::Blank(Shape sizes, DType dtype) : dtype(dtype), shape(std::move(sizes)) {
  require(std::ranges::all_of(shape, [](std::int64_t size) { return size >= 0; }),
          "a size is negative");
}

Blank::Blank(const Tensor& self, const OptionalDType& dtype, const OptionalFormat& format)
    : dtype(dtype.value_or(self.dtype)), shape(self.shape) {
  check_format(format, shape);
}

ExpectedTensor uniformly(const Blank& blank, const Expectation& expectation) {
  ExpectedTensor output = allocate(blank.dtype, blank.shape);
  std::ranges::fill(output.elements, expectation);
  return output;
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
