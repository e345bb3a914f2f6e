// A user's Python function and its reference, as `atenfuzz.check` serves them.
#pragma once

#include <functional>

#include "harness/execute/peer/peer.hpp"

namespace atenfuzz {

/// A call with `on_second` is the reference's, so this is its own second implementation. The
/// `after` of an observation has a row for the inputs, with None for those that are unchanged.
class FunctionTarget final : public Target {
 public:
  FunctionTarget(Descriptor control, const TargetOptions& options);

  /// Any other call is unsupported.
  std::function<bool(const Call&)> admits;

  const TargetInfo& info() const override { return info_; }
  const Catalog& catalog() const override { return catalog_; }
  void attach() override { peer_.attach(); }
  Observation run(const Case& test_case, const CallOptions& options) override;
  /// Its `function` names the functions of torch that the reference has called.
  Observation probe(const Case& call) override {
    return ask(call, {.on_second = true, .mode = "probe"});
  }

 private:
  Observation ask(const Case& test_case, const CallOptions& options);

  Peer peer_;
  TargetInfo info_;
  Catalog catalog_;
};

}  // namespace atenfuzz
