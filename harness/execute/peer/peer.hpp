// An implementation in another process, which answers cases with outcomes a line at a time.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "harness/execute/peer/cpu_pin.hpp"
#include "harness/execute/peer/fork_server.hpp"
#include "harness/execute/peer/protocol.hpp"

namespace atenfuzz {

class Peer final : public Implementation {
 public:
  /// Starts it, and waits until it has described itself.
  Peer(std::string name, const TargetOptions& options, const ForkServer::Serve& serve);
  /// The same, for one whose fork server runs already.
  Peer(std::string name, const TargetOptions& options, Descriptor control);

  const TargetInfo& info() const override { return info_; }
  const Description& description() const { return description_; }

  void attach() override;
  /// If the peer's process dies, so does this one, and leaves the peer's crash record as its own.
  Observation run(const Case& test_case, const CallOptions& options) override;
  /// As `Target::prepare`.
  std::vector<std::uint32_t> prepare(std::span<const PlannedRun> runs);
  void close() override { fork_server_.close(); }
  /// Any request. `source` names the reply in errors.
  Json ask(Json request, const std::string& source);

 private:
  void read_description(const TargetOptions& options);
  /// Starts a process, and gives its description of itself.
  std::string greet(ForkServer::Connection& connection) const;
  Json parse(const std::string& line, const std::string& source) const;
  Observation run_compiled(const Case& test_case, const CallOptions& options);

  TargetInfo info_;
  std::optional<Seconds> time_to_start_;
  ForkServer fork_server_;
  Description description_;
  std::optional<ForkServer::Connection> connection_;  // a worker's
  std::optional<CpuPin> pin_;
  std::map<std::string, Observation> prepared_;  // by request
};

/// The peer as a target. Its schemas are those of `libtorch`, and any that it describes.
std::unique_ptr<Target> as_target(std::unique_ptr<Peer> peer, std::unique_ptr<Target> libtorch,
                                  bool mirrors_eager);

/// `exec:COMMAND`.
std::unique_ptr<Peer> start_command(const TargetOptions& options);

/// LibTorch in a process of its own, since two releases cannot share one.
std::unique_ptr<Peer> start_libtorch(const TargetOptions& options);

}  // namespace atenfuzz
