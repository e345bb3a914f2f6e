// Part of the adapter: tells a tracer of the operators that a call goes through.
#pragma once

#include <ATen/record_function.h>

#include <memory>
#include <utility>

#include "adapter_values.hpp"

namespace atenfuzz::adapter {

/// Traces this thread for as long as it lives.
class Tracing {
 public:
  Tracing(const Tracer* tracer, bool is_in_backward) {
    if (tracer == nullptr) return;
    active = tracer;
    in_backward = is_in_backward;
    handle_ =
        at::addThreadLocalCallback(at::RecordFunctionCallback(note_call).needsInputs(true).scopes(
            {at::RecordScope::FUNCTION}));
  }
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;
  ~Tracing() {
    if (std::exchange(active, nullptr) != nullptr) at::removeCallback(handle_);
  }

  static void note_throw() {
    if (active != nullptr) active->on_throw(active->context);
  }

 private:
  static std::unique_ptr<at::ObserverContext> note_call(const at::RecordFunction& function) {
    const auto name = function.operator_name();
    if (active == nullptr || !name) return nullptr;
    const Tracer* tracer = std::exchange(active, nullptr);  // reading a tensor may call operators
    Exporter arguments;
    for (const c10::IValue& value : function.inputs()) arguments.add(value);
    tracer->on_call(tracer->context, c10::toString(*name).c_str(), arguments.values(), in_backward);
    active = tracer;
    return nullptr;
  }

  static inline const Tracer* active = nullptr;
  static inline bool in_backward = false;
  at::CallbackHandle handle_{};
};

}  // namespace atenfuzz::adapter
