#include "harness/fuzz/corpus.hpp"

#include <algorithm>

#include "harness/case/wire.hpp"

namespace atenfuzz {

Corpus::Corpus(const Catalog& catalog) : catalog_(catalog), newest_(catalog.schemas().size()) {}

Corpus::Entry* Corpus::add(const Case& test_case, const Schema& overload, bool is_from_file) {
  const std::string bytes = encode(test_case);
  if (!is_from_file) decode<Case>(bytes, &catalog_);
  const std::size_t start = used_->bytes.fetch_add(bytes.size());
  if (start + bytes.size() > kMostBytes) return nullptr;
  const std::size_t number = used_->entries++;
  if (number >= kMostCases) return nullptr;

  Entry& entry = entries_[number];
  entry.bytes = {&bytes_[start], bytes.copy(&bytes_[start], bytes.size())};
  entry.is_untried = is_from_file;
  entry.is_unsaved = !is_from_file;
  entry.is_whole = true;
  std::atomic<Entry*>& newest = newest_[overload.index];
  while (!newest.compare_exchange_weak(entry.earlier, &entry)) {
  }
  return &entry;
}

Case Corpus::case_of(const Entry& entry) const { return decode<Case>(entry.bytes, &catalog_); }

std::vector<Corpus::Entry*> Corpus::entries_of(const Schema& schema) const {
  std::vector<Entry*> found;
  for (Entry* entry = newest_[schema.index]; entry != nullptr; entry = entry->earlier) {
    found.push_back(entry);
  }
  return found;
}

std::size_t Corpus::untried(const Schema& schema) const {
  return std::ranges::count_if(entries_of(schema),
                               [](const Entry* entry) { return entry->is_untried.load(); });
}

std::span<Corpus::Entry> Corpus::entries() const {
  return entries_.items().first(std::min<std::size_t>(used_->entries, kMostCases));
}

}  // namespace atenfuzz
