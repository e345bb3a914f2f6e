// A target's overloads, found by name or by glob.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/case/schema.hpp"

namespace atenfuzz {

class Catalog {
 public:
  /// Numbers the schemas in the order given.
  explicit Catalog(std::vector<Schema> schemas);
  Catalog(const Catalog&) = delete;
  Catalog(Catalog&&) = default;

  std::span<const Schema> schemas() const { return schemas_; }

  /// Takes the dispatcher's name or Python's: `aten::add.Tensor`, `torch.ops.aten.abs.default`.
  const Schema* find(std::string_view op) const;

  /// Every overload of one operator, such as `add`, in the namespace of `sibling`.
  std::vector<const Schema*> overloads(const Schema& sibling, std::string_view name) const;

  /// The overloads that any glob matches, sorted by name; with no glob, the default ones. A glob
  /// that matches nothing is an error.
  std::vector<const Schema*> select(std::span<const std::string> globs) const;

  /// A hint for a name that was not found, to follow the error.
  std::string suggestion(std::string_view op) const;

 private:
  std::vector<Schema> schemas_;
  std::unordered_multimap<std::string_view, const Schema*> by_name_;
};

/// Whether a glob names the overload: in full, without its namespace, or by its operator alone.
bool glob_names(const std::string& typed, const std::string& op);
bool any_glob_names(std::span<const std::string> globs, const std::string& op);

}  // namespace atenfuzz
