#include "harness/triage/known.hpp"

#include <algorithm>
#include <set>

#include "harness/case/catalog.hpp"
#include "harness/case/read_json.hpp"
#include "harness/oracle/violation.hpp"

namespace atenfuzz {
namespace {

std::optional<std::string> optional_text(const Field& field, std::string_view name) {
  const auto member = field.find(name);
  return member ? std::optional(member->text()) : std::nullopt;
}

std::optional<Release> optional_release(const Field& range, std::string_view name) {
  const auto member = range.find(name);
  const auto release = member ? parse_release(member->text()) : std::nullopt;
  if (member && !release) member->fail_expected("a release, such as \"2.1.0\"");
  return release;
}

/// An example may come from an earlier minimizer, which left sizes and magnitudes as they were.
/// Its entry may be for other overloads too, which have no `out=`.
Conditions surely_needed_by(const Field& example) {
  using enum Condition;
  return conditions_of(example).without({Destination, Extreme, SeveralElements, ManyElements});
}

}  // namespace

void KnownFindings::Entry::read_scope(const Field& field) {
  if (const auto named = optional_text(field, "device")) device = lower_case(*named);
  if (const auto range = field.find("releases")) {
    range->allow_only({"from", "through"});
    from = optional_release(*range, "from");
    through = optional_release(*range, "through");
  }
}

void KnownFindings::Entry::read(const Field& field) {
  field.allow_only({"id", "title", "root", "triggers", "cause", "ops", "kind", "dtype", "device",
                    "releases", "reason", "link", "example"});
  read_scope(field);
  id = optional_text(field, "id");
  cause = optional_text(field, "cause");
  root = optional_text(field, "root");
  if (const auto given = field.find("triggers")) {
    triggers = read_as<std::vector<Trigger>>(*given);
    if (triggers.empty()) given->fail_expected("at least one trigger");
  }
  if (const auto globs = field.find("ops")) {
    ops = globs->texts();
    if (ops.empty()) globs->fail_expected("at least one operator");
  }
  if (const auto named = field.find("dtype")) dtype = read_dtype(*named);
  if (const auto named = field.find("kind")) {
    kind = enum_named<Violation::Kind>(lower_case(named->text()));
    if (!kind) kind = read_as<Violation::Kind>(*named);  // which says what is wrong
  }
  if (!id && !root && !cause && !kind && !dtype && ops.empty()) {
    field.fail(
        "this entry would cover every finding; give it an 'id', 'root', 'cause', 'ops', 'kind' or "
        "'dtype'");
  }
  reason = field["reason"].text();
  if (reason.empty()) field["reason"].fail("a reason may not be empty");
  text = field.json();
  text.erase("example");
  if (const auto given = field.find("example")) {
    given->allow_only(field_names<KnownExample>());
    if (const auto settings = given->find("settings")) settings->require_object();
    example = read_as<KnownExample>(*given);
    if (triggers.empty()) of_example = surely_needed_by((*given)["case"]);
  }
}

bool KnownFindings::Entry::is_in_scope(const TargetRecord& target) const {
  const Release release = parse_release(target.release).value_or(Release{});
  return (!device || target.device == *device || target.device.starts_with(*device + ':')) &&
         release >= from.value_or(release) && release <= through.value_or(release);
}

bool KnownFindings::Entry::covers(const Finding& finding) const {
  const auto is_met = [&](const Trigger& needed) { return finding.trigger->meets(needed); };
  // Minimizing only takes conditions away, so what the finding has, its hit had too.
  const bool meets_trigger =
      triggers.empty()
          ? of_example == Conditions() ||
                conditions_of(Field(finding.test_case.json, finding.file)).includes(of_example)
          : !finding.trigger || std::ranges::any_of(triggers, is_met);
  const bool has_id = id == finding.id || id == finding.first_id() || id == finding.second_id();
  return (!id || has_id) && (!root || root == finding.root) && (!cause || cause == finding.cause) &&
         meets_trigger && (!kind || kind == finding.kind) && is_in_scope(finding.target) &&
         (ops.empty() || any_glob_names(ops, finding.op)) &&
         // Before it is minimized, a case has dtypes that its fault does not need.
         (!dtype || (finding.minimized && finding.test_case.mentions(*dtype)));
}

KnownFindings::KnownFindings(std::span<const Path> paths) {
  for (const Path& path : paths) {
    for (const Path& file : files_under(path, {".json"})) {
      const Json json = read_json(file);
      const std::string source = file;
      const Field document(json, source);
      document.check_format();
      document.allow_only({"format", "description", "device", "releases", "entries"});
      Entry scope{.file = file};
      scope.read_scope(document);
      const Field entries = document["entries"];
      for (std::size_t i = 0; i < entries.length(); ++i) {
        Entry& entry = entries_.emplace_back(scope);
        entry.read(entries.item(i));
        index_.emplace(entry.id.value_or(entry.root.value_or(entry.cause.value_or(""))),
                       entries_.size() - 1);
      }
    }
  }
}

std::string KnownFindings::digest() const {
  std::uint64_t sum = 0;
  for (const Entry& entry : entries_) sum += stable_hash(compact(entry.text));
  return fmt::format("{:016x}", sum);
}

std::vector<std::size_t> KnownFindings::entries_covering(const Finding& finding) const {
  std::vector<std::size_t> positions;
  for (const std::string& key : std::set<std::string>{
           finding.id, finding.first_id(), finding.second_id(), finding.root, finding.cause, ""}) {
    for (auto [entry, last] = index_.equal_range(key); entry != last; ++entry) {
      if (entries_[entry->second].covers(finding)) positions.push_back(entry->second);
    }
  }
  std::ranges::sort(positions);
  return positions;
}

const std::string* KnownFindings::reason_for(const Finding& finding) const {
  const std::vector<std::size_t> positions = entries_covering(finding);
  return positions.empty() ? nullptr : &entries_[positions.front()].reason;
}

Json example_settings(const RecordedSettings& settings, const TargetRecord& target) {
  Json needed = Json::object();
  if (settings.strict) needed["strict"] = true;
  if (settings.threads > 1) needed["threads"] = settings.threads;
  if (settings.timeout != 0) needed["timeout"] = settings.timeout;
  if (settings.memory_mb != 0) needed["memory_mb"] = settings.memory_mb;
  for (const Path library : target.libraries) needed["libraries"].push_back(library.filename());
  return needed;
}

}  // namespace atenfuzz
