// The documented Python function that reaches each of ATen's operators.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace atenfuzz {

struct PublicFunction {
  /// `torch.add`, `F.gelu`, or `.add_` for a method. It is empty if a module, an optimizer or
  /// Python's syntax makes the call.
  std::string name;
  /// If they are not the schema's: `PARAMETER`, `KEYWORD=PARAMETER` or `KEYWORD=LITERAL`, with
  /// spaces between them. A parameter that an overload lacks is left out.
  std::string_view arguments;

  bool is_method() const { return name.starts_with('.'); }
  bool takes_out() const { return name.starts_with("torch.") && !name.starts_with("torch.nn."); }
};

/// `name` has no namespace and no overload.
std::optional<PublicFunction> public_function_of(std::string_view name);

/// Where Python takes a word for an integer parameter: the keyword, and the word for each number.
struct Enumeration {
  std::string_view keyword;
  std::span<const std::string_view> words;
};
std::optional<Enumeration> enumeration_of(std::string_view parameter);

}  // namespace atenfuzz
