#include "harness/oracle/script.hpp"

#include <fmt/ranges.h>

namespace atenfuzz {

std::string Script::comment(std::string_view words) const {
  return fmt::format("{} {}\n", choose("#", "//"), words);
}

std::string Script::assign(std::string_view variable, const std::string& value) const {
  return choose(fmt::format("{} = {}\n", variable, value),
                fmt::format("const auto {} = {};\n", variable, value));
}

std::string Script::contents(const std::string& tensors) const {
  return fmt::format("contents_of({})", choose(tensors, "tensors_of(" + tensors + ')'));
}

std::string Script::unless_rejected(const std::string& calls, const std::string& check) const {
  if (must_return) return calls + check;
  return attempt(calls,
                 choose(R"(print("Rejected, which is fine:", error))",
                        R"(std::cout << "Rejected, which is fine: " << error.what() << '\n';)"),
                 check);
}

std::string Script::of_result(const std::string& check) const {
  return may_reject ? unless_rejected(run(), check) : run() + check;
}

std::string Script::expect_equal(const std::string& python, const std::string& cpp,
                                 const std::string& right, std::string_view aspect) const {
  return choose(
      fmt::format("got = {}\nassert got == {}, f\"the operator is wrong to give {{got}}\"\n",
                  python, right),
      expect(cpp + " == " + right, fmt::format("the operator's {} is wrong", aspect)));
}

std::string cpp_allclose(const std::string& a, const std::string& b, Closeness closeness) {
  return fmt::format("at::allclose({}.cpu(), {}.cpu(), {:.3g}, {:.3g}, /*equal_nan=*/true)", a, b,
                     closeness.rtol, closeness.atol);
}

std::string Script::expect_close(const std::string& a, const std::string& b, DType dtype) const {
  return choose(
      fmt::format("torch.testing.assert_close({}, {}, equal_nan=True{}{})\n", a, b,
                  is_on_cpu ? "" : ", check_device=False",
                  release < Release{1, 10, 0} ? ", check_stride=False" : ""),
      expect(cpp_allclose(a, b, default_closeness(dtype)), "the second call has another value"));
}

std::string Script::element(const std::string& tensor, const Shape& shape,
                            std::int64_t position) const {
  Shape index = shape;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    const std::int64_t size = std::max<std::int64_t>(shape[dim], 1);
    index[dim] = position % size;
    position /= size;
  }
  if (index.empty()) return tensor + choose("[()]", "");
  return fmt::format("{}[{}]", tensor, fmt::join(index, choose(", ", "][")));
}

}  // namespace atenfuzz
