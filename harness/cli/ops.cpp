// `atenfuzz ops`: lists the overloads.
#include "harness/cli/commands.hpp"
#include "harness/cli/options.hpp"
#include "harness/generate/skipped.hpp"

namespace atenfuzz::cli {
namespace {

struct OpsOptions {
  TargetOptions target;
  std::vector<std::string> ops;
  bool as_json = false;
};

void list_ops(const OpsOptions& options) {
  const auto target = open_target(options.target);
  Json listing = Json::array();
  for (const Schema* schema : target->catalog().select(options.ops)) {
    const bool has_reference = static_cast<bool>(find_reference(*schema, reference::Backend::Cpu));
    const auto skipped = why_skipped(*schema, target->catalog());
    if (options.as_json) {
      listing.push_back({{"op", schema->op},
                         {"operator", reference::base_operator(schema->name)},
                         {"out", schema->has_out()},
                         {"reference", has_reference},
                         {"skipped", skipped ? Json(*skipped) : Json()}});
    } else {
      const std::string note = skipped ? "skipped: " + *skipped : has_reference ? "reference" : "";
      fmt::print("{:<{}}{}\n", printable(schema->op) + (note.empty() ? "" : "  "),
                 note.empty() ? 0 : 56, note);
    }
  }
  if (options.as_json) fmt::print("{}", pretty(listing));
}

}  // namespace

void add_ops(CLI::App& app, Status& /*status*/) {
  const auto options = std::make_shared<OpsOptions>();
  CLI::App& command = *app.add_subcommand(
      "ops", "List the overloads: which have a reference, and which are left out and why");
  command.add_flag("--json", options->as_json, "Print a JSON array");
  add_option(command, "--ops GLOB,...", options->ops, "Only these operators")->allow_extra_args();
  add_target_options(command, options->target);
  command.callback([options] { list_ops(*options); });
}

}  // namespace atenfuzz::cli
