// Prints what the reference says of the product of an empty tensor.
#include <iostream>

#include "reference_impl/reference.hpp"

int main() {
  namespace reference = atenfuzz::reference;
  const reference::Overload prod = find_overload(
      {"prod", {{"self", "Tensor"}, {"dtype", "ScalarType?"}}}, reference::Backend::Cpu);
  const reference::Value arguments[] = {reference::Tensor{.shape = {0}, .strides = {1}}, {}};
  const reference::Answer answer = prod(arguments, {2, 14, 1});
  std::cout << std::get<reference::Outputs>(answer).tensors.at(0).elements.at(0).value.real << '\n';
}
