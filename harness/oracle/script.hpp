// What a symptom writes its reproducer with, in Python and in C++ at once. report/reproducer/
// implements it for each language.
#pragma once

#include <string>
#include <vector>

#include "harness/case/outcome.hpp"
#include "harness/case/release.hpp"
#include "harness/oracle/tolerance.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {

/// Thrown by a check that no standalone program can make. The reproducer then says why.
struct NeedsReplay : Error {
  using Error::Error;
};

/// The program has defined its tensors already. Statements end in a newline, and expressions do
/// not. Text from a finding must go through `literal`.
class Script {
 public:
  enum class Side : std::uint8_t { Tested, Equivalent };

  struct Input {
    std::string variable;
    Shape shape;
  };

  Script() = default;
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  virtual ~Script() = default;

  Release release;
  bool is_on_cpu = true;
  bool has_equivalent = false;  // a second call, which is taken to be right
  bool may_reject = true;       // a fix may be to reject the call
  bool must_return = false;     // and so must the second call
  bool runs_backward = false;
  std::vector<Input> inputs;  // the tensors that require a gradient

  // ---- Expressions

  /// Returns `python` or `cpp`, by the script's language.
  virtual std::string choose(std::string python, std::string cpp) const = 0;
  virtual std::string literal(std::string_view text) const = 0;
  virtual std::string literal(const Tensor& tensor) const = 0;
  virtual std::string literal(DType dtype, const Number& element) const = 0;  // in full
  virtual std::string literal(DType dtype) const = 0;
  virtual std::string literal(const Shape& sizes) const = 0;
  /// The variable that holds an argument's tensors. It throws if there is none.
  virtual std::string argument(std::string_view name) const = 0;
  /// An output as a tensor, after `run`. Pass `violation.actual` as `stored`, so that a Python
  /// number is wrapped.
  virtual std::string output(std::size_t index, const Outcome& stored,
                             Side side = Side::Tested) const = 0;
  /// The tensor that a program returns, after `run`.
  virtual std::string returned() const = 0;
  /// All the outputs, as a list.
  virtual std::string outputs() const = 0;

  /// The variables of all the tensors. This and `function` are for an oracle that needs Python.
  virtual std::vector<std::string> tensors(Side side = Side::Tested) const = 0;

  // ---- Statements

  /// Defines `f`, which makes the calls and returns a list, with these variables for parameters.
  virtual std::string function(const std::vector<std::string>& parameters) const = 0;
  /// Makes the call, and keeps what it returns in `result`, or for the equivalent in `expected`.
  virtual std::string run(Side side = Side::Tested, bool keeps = true) const = 0;
  /// After `run`. It may keep a gradient for each of `inputs` in `computed`.
  virtual std::string backward(bool keeps = false) const = 0;
  /// Fails the program unless the expression holds.
  virtual std::string expect(const std::string& holds, std::string_view complaint) const = 0;
  /// `if_rejected` finds the exception in `error`. Nothing may follow an `if_returned`.
  virtual std::string attempt(const std::string& calls, const std::string& if_rejected,
                              const std::string& if_returned = "") const = 0;

  std::string comment(std::string_view words) const;
  std::string assign(std::string_view variable, const std::string& value) const;
  /// The call, and its backward if the fault is there.
  std::string run_all() const {
    return runs_backward ? run() + backward() : run(Side::Tested, false);
  }

  std::string unless_rejected(const std::string& calls, const std::string& check = "") const;
  /// The call, and then a check of what it has returned.
  std::string of_result(const std::string& check) const;
  /// Fails unless a Python expression, or else a C++ one, equals `right`.
  std::string expect_equal(const std::string& python, const std::string& cpp,
                           const std::string& right, std::string_view aspect) const;
  /// Fails unless two tensors are as close as `torch.testing.assert_close` asks.
  std::string expect_close(const std::string& a, const std::string& b, DType dtype) const;
  /// The values of a tensor or a list of them, as something that `==` compares exactly.
  std::string contents(const std::string& tensors) const;
  /// One element of a tensor, by its row-major position.
  std::string element(const std::string& tensor, const Shape& shape, std::int64_t position) const;
};

std::string cpp_allclose(const std::string& a, const std::string& b, Closeness closeness);

}  // namespace atenfuzz
