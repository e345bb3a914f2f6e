#include "harness/execute/sandbox/symbolizer.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cstdlib>

#include "harness/execute/sandbox/loaded_libraries.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

/// Separate debug files are never used: a site must not depend on which ones a machine has.
constexpr Dwfl_Callbacks kCallbacks = {
    .find_elf = dwfl_linux_proc_find_elf,
    .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                         GElf_Word, char**) { return -1; }};

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

/// One file at address 0. libdw maps it writable, which counts against a memory limit, so only
/// those that a stack passes through are opened.
std::shared_ptr<Dwfl> address_space(const std::string& file) {
  std::shared_ptr<Dwfl> space(dwfl_begin(&kCallbacks), dwfl_end);
  if (!space) throw Error("cannot read the loaded libraries: {}", dwfl_errmsg(-1));
  dwfl_report_elf(space.get(), file.c_str(), file.c_str(), -1, 0, true);
  dwfl_report_end(space.get(), nullptr, nullptr);
  return space;
}

}  // namespace

std::vector<Frame> Symbolizer::name(std::span<const std::uintptr_t> stack) {
  // Not from /proc, where the mappings that coverage makes of a library would pass for part of it.
  if (loaded_.empty()) {
    for (const LoadedLibrary& library : loaded_libraries()) loaded_[library.base] = library.file;
  }
  std::vector<Frame> frames(stack.size());
  std::ranges::transform(stack, frames.begin(), [&](std::uintptr_t address) {
    const auto after = loaded_.upper_bound(address);
    if (after == loaded_.begin()) return Frame{};
    const auto& [base, file] = *std::prev(after);
    return name(file, address - base);
  });
  return frames;
}

Frame Symbolizer::name(const std::string& file, std::uintptr_t offset) {
  std::shared_ptr<Dwfl>& space = files_[file];
  if (!space) space = address_space(file);
  Dwfl_Module* module = dwfl_addrmodule(space.get(), offset);
  if (module == nullptr) return {};
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  dwfl_module_info(module, nullptr, &begin, &end, nullptr, nullptr, nullptr, nullptr);
  if (offset >= end) return {};
  Frame frame{.module = Path(file).filename(), .offset = offset - begin};
  const std::span<const Symbol> sorted = symbols(module);
  const auto after = std::ranges::upper_bound(sorted, offset, {}, &Symbol::begin);
  if (after != sorted.begin() && offset < std::prev(after)->end) {
    frame.function = demangle(std::prev(after)->name);
  }
  return frame;
}

// libdw's own look-up reads every symbol for each address, and LibTorch has 400,000.
std::span<const Symbolizer::Symbol> Symbolizer::symbols(Dwfl_Module* module) {
  // A place that holds no function stays empty, and so is sorted to the front.
  const int count = std::max(dwfl_module_getsymtab(module), 1);
  const auto [entry, is_new] = symbols_.try_emplace(module, count);
  const std::span<Symbol> sorted = entry->second.items();
  if (!is_new) return sorted;
  for (int i = 1; i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* name =
        dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size != 0) {
      sorted[i] = {address, address + symbol.st_size, name};
    }
  }
  std::ranges::stable_sort(sorted, {}, &Symbol::begin);
  return sorted;
}

}  // namespace atenfuzz
