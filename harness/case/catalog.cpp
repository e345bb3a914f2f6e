#include "harness/case/catalog.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace atenfuzz {
namespace {

constexpr std::string_view kDefaultOverload = ".default";

std::string_view without_namespace(std::string_view op) {
  const std::size_t separator = op.find("::");
  return separator == std::string_view::npos ? op : op.substr(separator + 2);
}

std::string_view without_overload(std::string_view op) { return op.substr(0, op.find('.')); }

std::string_view namespace_of(std::string_view op) { return op.substr(0, op.find("::")); }

/// Turns Python's `torch.ops.aten.add.Tensor` or `aten.add.Tensor` into the dispatcher's name.
std::string dispatcher_spelling(std::string_view op) {
  constexpr std::string_view kPython = "torch.ops.";
  const bool is_python = op.starts_with(kPython);
  std::string name(op.substr(is_python ? kPython.size() : 0));
  const std::size_t dot = name.find('.');
  if ((is_python || name.starts_with("aten.")) && dot != std::string::npos) {
    name.replace(dot, 1, "::");
  }
  return name;
}

}  // namespace

bool glob_names(const std::string& typed, const std::string& op) {
  const std::string glob = dispatcher_spelling(typed);
  const bool has_namespace = glob.find("::") != std::string::npos;
  const std::string name(has_namespace ? op : without_namespace(op));
  if (glob.find('.') == std::string::npos) {
    return matches_glob(std::string(without_overload(name)), glob);
  }
  const bool is_default = name.find('.') == std::string::npos;
  return matches_glob(is_default ? name + std::string(kDefaultOverload) : name, glob);
}

bool any_glob_names(std::span<const std::string> globs, const std::string& op) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return glob_names(glob, op); });
}

Catalog::Catalog(std::vector<Schema> schemas) : schemas_(std::move(schemas)) {
  for (Schema& schema : schemas_) {
    schema.index = by_name_.size();
    by_name_.emplace(schema.name, &schema);
  }
}

const Schema* Catalog::find(std::string_view op) const {
  std::string name = dispatcher_spelling(op);
  if (name.ends_with(kDefaultOverload)) name.resize(name.size() - kDefaultOverload.size());
  if (name.find("::") == std::string::npos) name.insert(0, "aten::");
  const auto [first, last] = by_name_.equal_range(without_overload(without_namespace(name)));
  const auto found =
      std::find_if(first, last, [&](const auto& entry) { return entry.second->op == name; });
  return found == last ? nullptr : found->second;
}

std::vector<const Schema*> Catalog::overloads(const Schema& sibling, std::string_view name) const {
  std::vector<const Schema*> found;
  for (auto [entry, last] = by_name_.equal_range(name); entry != last; ++entry) {
    if (namespace_of(entry->second->op) == namespace_of(sibling.op)) found.push_back(entry->second);
  }
  std::ranges::sort(found, {}, &Schema::op);
  return found;
}

std::vector<const Schema*> Catalog::select(std::span<const std::string> globs) const {
  if (globs.empty()) return select(std::vector<std::string>{"*"});
  std::vector<const Schema*> selected;
  for (const std::string& typed : globs) {
    const std::string glob = dispatcher_spelling(typed);
    const bool has_namespace = glob.find("::") != std::string::npos;
    const std::size_t before = selected.size();
    for (const Schema& schema : schemas_) {
      if ((has_namespace || schema.is_default) && glob_names(glob, schema.op)) {
        selected.push_back(&schema);
      }
    }
    if (selected.size() == before) {
      throw Error("--ops: no operator matches '{}'{}", typed, suggestion(glob));
    }
  }
  std::ranges::sort(selected, {}, &Schema::op);
  selected.erase(std::ranges::unique(selected).begin(), selected.end());
  return selected;
}

std::string Catalog::suggestion(std::string_view op) const {
  const std::string_view name = without_overload(without_namespace(op));
  std::vector<std::string_view> names;
  for (const Schema& schema : schemas_) {
    if (schema.name == name) names.push_back(schema.op);
  }
  const auto is_elsewhere = [](std::string_view other) { return !other.starts_with("aten::"); };
  if (!std::ranges::all_of(names, is_elsewhere)) std::erase_if(names, is_elsewhere);
  if (!names.empty()) {
    std::ranges::sort(names);
    const std::string close = did_you_mean(op, names);
    return close.empty() ? fmt::format("; did you mean {}?", fmt::join(names, " or ")) : close;
  }
  for (const Schema& schema : schemas_) {
    if (schema.is_default) names.push_back(schema.name);
  }
  std::ranges::sort(names);
  return did_you_mean(name, names);
}

}  // namespace atenfuzz
