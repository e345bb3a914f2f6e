#include "harness/execute/coverage/breakpoints.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "harness/execute/sandbox/huge_pages.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

constexpr std::uint8_t kBreakpoint = 0xcc;  // int3

std::uint8_t bit_of(std::uint32_t offset) { return 1U << (offset % 8); }

}  // namespace

Breakpoints::Breakpoints(const Path& library)
    : code_(library),
      file_(checked(memfd_create("atenfuzz-coverage", MFD_CLOEXEC), "make a file in memory")),
      lead_(code_.address() % kHugePage),
      reached_((code_.bytes().size() / 8) + 1),
      entered_(code_.function_count() + 1) {
  const std::size_t size = (((lead_ + code_.bytes().size()) / kHugePage) + 1) * kHugePage;
  checked(ftruncate(file_.get(), static_cast<off_t>(size)), "make a file in memory");
  munmap(map_for_running(nullptr), code_.bytes().size());

  const std::span<std::byte> whole = map_shared(size, file_.get());
  copy_ = {reinterpret_cast<std::uint8_t*>(whole.data()) + lead_, size - lead_};
  // A new worker then takes a hundred page faults to run the copy, instead of thousands.
  for (std::size_t page = 0; page < size; page += kHugePage) {
    whole[page] = {};
    use_huge_page(&whole[page]);
  }
  std::ranges::copy(code_.bytes(), copy_.begin());
  for (std::size_t number = 0; number < code_.function_count(); ++number) {
    if (const auto [begin, end] = code_.function(number); begin < end) copy_[begin] = kBreakpoint;
  }
}

Breakpoints::~Breakpoints() { munmap(copy_.data() - lead_, lead_ + copy_.size()); }

void* Breakpoints::map_for_running(void* where) const {
  void* mapped =
      mmap(where, code_.bytes().size(), PROT_READ | PROT_EXEC,
           MAP_SHARED | (where != nullptr ? MAP_FIXED : 0), file_.get(), static_cast<off_t>(lead_));
  checked(mapped == MAP_FAILED ? -1 : 0, "run a copy of a library's code");
  return mapped;
}

void Breakpoints::install() const {
  map_for_running(reinterpret_cast<void*>(code_.address()));  // NOLINT(performance-no-int-to-ptr)
}

Breakpoints::Hit Breakpoints::spend(std::uint64_t offset, Disassembler& disassembler) {
  const auto original = code_.bytes();
  if (offset >= original.size() || original[offset] == kBreakpoint) return Hit::NotOurs;
  // Not only at an entry: the cold part of a function is entered by a jump into its middle.
  if (const auto number = code_.function_at(offset); number && !entered_[*number]) {
    for (const std::uint32_t block : disassembler.blocks(original, code_.function(*number))) {
      arm(block);
    }
    entered_[*number] = true;
  }
  const bool is_first = (reached_[offset / 8].fetch_or(bit_of(offset)) & bit_of(offset)) == 0;
  copy_[offset] = original[offset];
  if (!is_first) return Hit::Again;
  ++*reached_count_;
  return Hit::First;
}

void Breakpoints::arm(std::uint32_t offset) {
  if ((reached_[offset / 8] & bit_of(offset)) == 0) copy_[offset] = kBreakpoint;
}

void Breakpoints::rearm() {
  for (std::size_t i = 0; i < reached_.items().size(); ++i) {
    if (reached_[i] == 0) continue;
    for (unsigned bits = reached_[i].exchange(0); bits != 0; bits &= bits - 1) {
      arm((i * 8) + std::countr_zero(bits));
    }
  }
  *reached_count_ = 0;
}

}  // namespace atenfuzz
