// A peer as the target of a campaign.
#include "harness/case/schema_text.hpp"
#include "harness/execute/peer/peer.hpp"

namespace atenfuzz {
namespace {

/// LibTorch's schemas keep their numbers, so that a case of one is a case for both.
Catalog joint_catalog(const Catalog& libtorch, const Description& peer) {
  std::vector<Schema> schemas(libtorch.schemas().begin(), libtorch.schemas().end());
  for (const std::string& text : peer.schemas) {
    std::optional<Schema> schema = parse_schema(text);
    if (!schema || libtorch.find(schema->op) != nullptr) continue;
    schema->is_random |= peer.random.contains(schema->op);
    schemas.push_back(std::move(*schema));
  }
  return Catalog(std::move(schemas));
}

class PeerTarget final : public Target {
 public:
  PeerTarget(std::unique_ptr<Peer> peer, std::unique_ptr<Target> libtorch, bool mirrors_eager)
      : peer_(std::move(peer)),
        libtorch_(std::move(libtorch)),
        info_(peer_->info()),
        catalog_(joint_catalog(libtorch_->catalog(), peer_->description())) {
    const TargetInfo& eager = libtorch_->info();
    if (!peer_->description().release.empty()) info_.cpu_capability = eager.cpu_capability;
    info_.release = eager.release;
    info_.dtypes = eager.dtypes;
    info_.quantized_dtypes = eager.quantized_dtypes;
    info_.has_lazy_views = eager.has_lazy_views;
    info_.mirrors_eager = mirrors_eager;
  }

  const TargetInfo& info() const override { return info_; }
  const Catalog& catalog() const override { return catalog_; }

  void attach() override { peer_->attach(); }
  void close() override { peer_->close(); }

  Observation run(const Case& test_case, const CallOptions& options) override {
    return peer_->run(test_case, options);
  }

  std::vector<std::uint32_t> prepare(std::span<const PlannedRun> runs) override {
    return peer_->prepare(runs);
  }

  /// LibTorch is quicker to ask, and has the values and the operators that the peer may lack.
  Observation probe(const Case& test_case) override {
    const bool has_it = std::ranges::all_of(test_case.calls, [&](const Call& call) {
      return call.schema->index < libtorch_->catalog().schemas().size();
    });
    return has_it && info_.device == "cpu" ? libtorch_->probe(test_case) : run(test_case, {});
  }

  /// Python's own operators are LibTorch's.
  void trace(const Call& call, const CallTracer& tracer) override {
    if (info_.name == "python" && call.schema->index < libtorch_->catalog().schemas().size())
      libtorch_->trace(call, tracer);
  }

 private:
  std::unique_ptr<Peer> peer_;
  std::unique_ptr<Target> libtorch_;
  TargetInfo info_;
  Catalog catalog_;
};

}  // namespace

std::unique_ptr<Target> as_target(std::unique_ptr<Peer> peer, std::unique_ptr<Target> libtorch,
                                  bool mirrors_eager) {
  return std::make_unique<PeerTarget>(std::move(peer), std::move(libtorch), mirrors_eager);
}

}  // namespace atenfuzz
