#include "harness/cli/case_options.hpp"

#include <regex>
#include <set>

#include "harness/case/read_json.hpp"
#include "harness/generate/skipped.hpp"
#include "harness/operators/public_functions.hpp"

namespace atenfuzz::cli {

void CaseOptions::add_to(CLI::App& command) {
  add_option(command, "--ops GLOB,...", ops_,
             "Operators, such as matmul, fft_* or aten::add.Tensor. Default: all")
      ->allow_extra_args();
  add_option(command, "--seed N", seed_, "Of the generated cases")
      ->transform(whole_number(0, UINT64_MAX))
      ->capture_default_str();
  add_option(command, "--max-elements N", max_elements_,
             "For each generated tensor. Default: 4096, or 100000 with --threads")
      ->transform(whole_number(1, kMaxElements));
  add_option(command, "--calls N", max_calls_,
             "The most calls in a generated program. Default: 1, and the calls that make sparse, "
             "quantized and nested tensors; 5 for a compiler")
      ->transform(whole_number(1, kMaxCalls));
  add_option(
      command, "--dtypes NAME,...", dtypes_,
      "Only tensors of these, but for the indices and masks that a call needs. Default: all");
  command
      .add_option_function<std::string>(
          "--shard", [this](const std::string& text) { read_shard(text); },
          "Test only the Ith of N shares of the overloads, counting from 0")
      ->type_name("I/N");
}

void CaseOptions::read_shard(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex(R"((\d{1,9})/(\d{1,9}))")) ||
      std::stoul(parts[1]) >= std::stoul(parts[2])) {
    throw Error("--shard: expected I/N with I from 0 to N - 1, found '{}'", text);
  }
  shard_index_ = std::stoul(parts[1]);
  shard_count_ = std::stoul(parts[2]);
}

Json CaseOptions::describe(const Settings& settings) const {
  Json json = {{"max_elements", settings.max_elements},
               {"shard", {{"index", shard_index_}, {"count", shard_count_}}}};
  if (!ops_.empty()) json["shard"]["ops"] = std::set<std::string>(ops_.begin(), ops_.end());
  if (max_calls_ != 0) json["max_calls"] = max_calls_;
  for (const DType dtype : settings.dtypes) json["dtypes"].push_back(name(dtype));
  return json;
}

void CaseOptions::apply_to(Settings& settings, const TestOptions& test) const {
  const TargetInfo& target = settings.context.target;
  if (max_calls_ > 1 && !target.runs_programs)
    throw Error("--calls: '{}' takes one call at a time", target.name);
  constexpr std::size_t kCallsForCompiler = 5;
  settings.max_calls = max_calls_ != 0 ? max_calls_ : target.compiles() ? kCallsForCompiler : 1;
  // Sparse, quantized and nested tensors are slow, so they are made only for the oracle that judges
  // them, or in a search for crashes alone.
  const bool are_wanted =
      settings.oracles.empty() || std::ranges::count(settings.oracles, "dense", &Oracle::name) > 0;
  settings.makes_special_tensors =
      are_wanted && max_calls_ != 1 && target.runs_programs && !target.mirrors_eager;
  for (const std::string& typed : dtypes_) {
    const DType dtype = read_dtype(Field(Json(typed), "--dtypes"));
    if (std::ranges::count(target.dtypes, dtype) == 0)
      throw Error("--dtypes: no input of {} can be {}", label_of(target), name(dtype));
    settings.dtypes.push_back(dtype);
  }
  std::ranges::sort(settings.dtypes);
  settings.dtypes.erase(std::ranges::unique(settings.dtypes).begin(), settings.dtypes.end());
  settings.seed = seed_;
  // LibTorch gives a second thread no work below its grain size of 32,768 elements.
  const std::int64_t usual = test.target.threads > 1 ? 100'000 : kUsualMaxElements;
  settings.max_elements = max_elements_ != 0 ? max_elements_ : usual;
  if (target.compiles()) {
    settings.companions = selected(settings);
    // Without --ops, most overloads would have no public function.
    if (ops_.empty())
      std::erase_if(settings.companions, [](const Schema* schema) {
        return schema->is_aten() && (schema->has_out() || !public_function_of(schema->name));
      });
  }
}

std::vector<const Schema*> CaseOptions::selected(const Settings& settings) const {
  const Catalog& catalog = settings.context.catalog;
  std::vector<const Schema*> chosen = catalog.select(ops_);
  if (ops_.empty() && !settings.examples.empty())
    std::erase_if(chosen,
                  [&](const Schema* schema) { return !settings.examples.contains(schema); });
  return testable(chosen, catalog, settings.makes_special_tensors);
}

void CaseOptions::note_skipped(const Settings& settings, Summary& summary) const {
  const Catalog& catalog = settings.context.catalog;
  if (shard_index_ != 0) return;
  const bool are_named = !ops_.empty() && std::ranges::count(ops_, "*") == 0;
  for (const Schema* schema : catalog.select(ops_)) {
    const auto why = are_named || !schema->is_aten()
                         ? why_skipped(*schema, catalog, settings.makes_special_tensors)
                         : std::nullopt;
    if (why) summary.leave_out(schema->op, "it is skipped, since " + *why);
  }
}

std::vector<const Schema*> CaseOptions::overloads(const Settings& settings) const {
  const std::vector<const Schema*> all = selected(settings);
  std::vector<const Schema*> share;
  for (std::size_t i = shard_index_; i < all.size(); i += shard_count_) share.push_back(all[i]);
  if (share.empty()) {
    throw Error("no case was run: shard {}/{} gets none of the {}", shard_index_, shard_count_,
                counted(all.size(), "overload"));
  }
  return share;
}

}  // namespace atenfuzz::cli
