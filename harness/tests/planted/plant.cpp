#include "plant.hpp"

#include <torch/library.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>

namespace planted {
namespace {

class Override : public c10::OperatorKernel {
 public:
  Override(c10::SafeKernelFunction original, FaultyKernel kernel)
      : original_(std::move(original)), kernel_(kernel) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
    Call call(op, keys, original_, torch::jit::pop(*stack, op.schema().arguments().size()));
    kernel_(call);
    stack->insert(stack->end(), call.results().begin(), call.results().end());
  }

 private:
  c10::SafeKernelFunction original_;
  FaultyKernel kernel_;
};

void pass_on(Call& call) { call.run(); }

char* past(const Tensor& tensor) {
  int64_t last = 0;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim)
    last += (tensor.size(dim) - 1) * tensor.stride(dim);
  return static_cast<char*>(tensor.data_ptr()) + (last + 1) * tensor.element_size();
}

// Volatile, so that the compiler keeps the accesses.
volatile char* volatile null_pointer = nullptr;
volatile int zero = 0;
volatile char last_read = 0;

}  // namespace

void Call::run() {
  results_ = arguments_;
  original_.callBoxed(op_, keys_, &results_);
}

void Call::run_with(std::string_view name, c10::IValue value) {
  (*this)[name] = std::move(value);
  run();
}

c10::IValue& Call::operator[](std::string_view name) {
  return arguments_.at(op_.schema().argumentIndexWithName(name).value_or(-1));
}

bool Call::has(std::string_view name) {
  const c10::IValue& value = (*this)[name];
  return value.isTensor() ? value.toTensor().defined() : !value.isNone();
}

double Call::real(std::string_view name) {
  return (*this)[name].toScalar().toComplexDouble().real();
}

bool plant(std::string_view name, const char* overload, FaultyKernel kernel) {
  using c10::DispatchKey;
  static torch::Library library(torch::Library::IMPL, "aten", std::nullopt, __FILE__, __LINE__);
  const c10::OperatorName parsed = torch::jit::parseName(std::string("aten::") + overload);
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(
      parsed.name.c_str(), parsed.overload_name.c_str());
  // A CPU kernel for a composite operator would cost it its derivative.
  const bool composite = op.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd) &&
                         !op.hasKernelForDispatchKey(DispatchKey::CPU);
  const char* chosen = std::getenv("PLANTED_FAULT");
  auto replacement =
      std::make_unique<Override>(op.getComputedKernelForDispatchKey(DispatchKey::CPU),
                                 chosen != nullptr && name == chosen ? kernel : pass_on);
  library.impl(overload, torch::dispatch(
                             composite ? DispatchKey::CompositeImplicitAutograd : DispatchKey::CPU,
                             torch::CppFunction::makeFromBoxedFunctor(std::move(replacement))));
  return true;
}

void read_past(const Tensor& tensor) { last_read = *past(tensor); }
void write_past(const Tensor& tensor) { std::memset(past(tensor), 0, tensor.element_size()); }

void write_before(const Tensor& tensor) {
  std::memset(static_cast<char*>(tensor.data_ptr()) - tensor.element_size(), 0,
              tensor.element_size());
}

void read_null() { last_read = *null_pointer; }
void divide_by_zero() { zero = last_read / zero; }

void hang() {
  while (true) pause();
}

}  // namespace planted
