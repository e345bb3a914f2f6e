// LibTorch as a peer.
#include "harness/execute/libtorch/installation.hpp"
#include "harness/execute/libtorch/libtorch.hpp"
#include "harness/execute/peer/peer.hpp"
#include "harness/execute/sandbox/confine.hpp"

namespace atenfuzz {
namespace {

std::string description_of(const Target& target) {
  Description description{.release = to_string(target.info().release),
                          .build = target.info().build,
                          .takes_storages = true,
                          .runs_programs = true};
  for (const Schema& schema : target.catalog().schemas()) description.ops.insert(schema.op);
  return compact(json_of(description));
}

Observation observe(const Field& request, Target& target) {
  try {
    return target.run(read_request(request, target.catalog()),
                      {.backward = request.find("backward").has_value()});
  } catch (const Error& error) {
    // The case was made for another release, whose schema or devices may differ.
    return unsupported(error.what());
  } catch (const std::bad_alloc&) {
    return {.failure = Failure{.kind = Failure::Kind::OutOfMemory}};
  }
}

void host(const TargetOptions& options, int control) {
  std::unique_ptr<Target> target;
  std::string description;
  if (const std::string capability = capability_in(options.target); !capability.empty())
    setenv("ATEN_CPU_CAPABILITY", capability.c_str(), 1);
  try {
    target = open_libtorch(options);
    target->warm_up();
    description = description_of(*target);
  } catch (const std::exception& error) {
    description = compact({{"error", error.what()}});
  }
  serve_connections(control, [&](Descriptor socket, const Path& folder) {
    confine(folder, options.memory_mb);
    try {
      if (target) target->attach();
    } catch (const Error& error) {
      description = compact({{"error", error.what()}});
    }
    LineStream stream(std::move(socket));
    while (const auto line = stream.receive()) {
      const Json request = Json::parse(*line);
      stream.send(request.contains("case")
                      ? compact(write_reply(observe({request, "the case"}, *target)))
                      : description);
    }
  });
}

}  // namespace

std::unique_ptr<Peer> start_libtorch(const TargetOptions& options) {
  find_installation(options.torch);  // a download is this process's to wait for, and to interrupt
  return std::make_unique<Peer>(options.target, options,
                                [&](int control) { host(options, control); });
}

}  // namespace atenfuzz
