// einsum, which reads the labels of a contraction from an equation.
//
// A letter is its own label. The dimensions under an ellipsis count back from -1, so that they line
// up from the right, as in broadcasting.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference_impl/ops/product/contraction.hpp"

namespace atenfuzz::reference::ATENFUZZ_BACKEND {
namespace {

/// One operand's part of an equation, or the output's.
class Subscripts {
 public:
  explicit Subscripts(std::string_view text) {
    for (; !text.empty(); text.remove_prefix(1)) {
      if (text.starts_with("...") && !ellipsis_) {
        ellipsis_ = letters_.size();
        text.remove_prefix(2);
      } else if (const char letter = text[0]; letter != ' ') {
        require(('a' <= letter && letter <= 'z') || ('A' <= letter && letter <= 'Z'),
                "a subscript is not a letter");
        letters_.push_back(letter);
      }
    }
  }

  [[nodiscard]] const Integers& letters() const { return letters_; }

  /// With `hidden` dimensions in the place of the ellipsis, if there is one.
  [[nodiscard]] Integers labels(std::int64_t hidden) const {
    Integers all = letters_;
    for (std::int64_t label = -1; ellipsis_ && label >= -hidden; --label) {
      all.insert(all.begin() + *ellipsis_, label);
    }
    return all;
  }

 private:
  Integers letters_;
  std::optional<std::size_t> ellipsis_;
};

/// A label that is repeated within an operand takes a diagonal, which does not broadcast.
Labelled label_operand(const Tensor& tensor, const Subscripts& subscripts) {
  const Integers labels = subscripts.labels(tensor.rank() - std::ssize(subscripts.letters()));
  require(labels.size() == tensor.shape.size(), "the subscripts do not fit an operand's rank");
  for (int dim = 0; dim < tensor.rank(); ++dim) {
    const auto first = std::ranges::find(labels, labels[dim]) - labels.begin();
    require(tensor.shape[first] == tensor.shape[dim], "the sizes of a diagonal differ");
  }
  return {tensor, labels};
}

/// The ellipsis, and then the letters that appear once, in order.
std::string implicit_output(const Integers& letters) {
  std::string output = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(letters, letter) == 1) output += letter;
  }
  return output;
}

ExpectedTensor einsum(Call& call, const std::string& equation, const Tensors& tensors,
                      const std::optional<Integers>& path) {
  const std::size_t arrow = equation.find("->");
  std::string_view inputs = std::string_view(equation).substr(0, arrow);
  require(std::ranges::count(inputs, ',') + 1 == std::ssize(tensors),
          "the equation has another number of operands");
  std::vector<Labelled> factors;
  Integers letters;
  std::int64_t hidden = 0;
  for (const Tensor& tensor : tensors) {
    const Subscripts subscripts(inputs.substr(0, inputs.find(',')));
    inputs.remove_prefix(inputs.find(',') + 1);
    factors.push_back(label_operand(tensor, subscripts));
    letters.insert(letters.end(), subscripts.letters().begin(), subscripts.letters().end());
    hidden = std::max(hidden, tensor.rank() - std::ssize(subscripts.letters()));
  }
  const Subscripts output(arrow == std::string::npos ? implicit_output(letters)
                                                     : equation.substr(arrow + 2));
  for (const std::int64_t letter : output.letters()) {
    require(std::ranges::count(letters, letter) > 0, "an output subscript is in no operand");
    require(std::ranges::count(output.letters(), letter) == 1, "an output subscript is repeated");
  }
  if (path) call.may_reject(Exemption::UnusedArgument);
  const Integers kept = output.labels(hidden);
  // A sum widens integers and a product does not, so the dtype is known only for one product.
  const bool is_product = factors.size() == 2 && has_one_grouping(factors, kept);
  if (!is_product && is_integral(tensors[0].dtype) && tensors[0].dtype != DType::Int64) {
    leave_unspecified(Exemption::UndocumentedPromotion);
  }
  return contract(call, factors, kept);
}

}  // namespace

void define_einsum(Registry& registry) {
  define(registry, "einsum", "equation tensors path", einsum);
}

}  // namespace atenfuzz::reference::ATENFUZZ_BACKEND
