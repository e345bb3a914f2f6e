#include "harness/execute/coverage/machine_code.hpp"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "harness/execute/sandbox/loaded_libraries.hpp"
#include "harness/support/error.hpp"

namespace atenfuzz {
namespace {

LoadedLibrary find_loaded(const Path& path) {
  for (LoadedLibrary& library : loaded_libraries()) {
    if (library.file == std::filesystem::weakly_canonical(path)) return std::move(library);
  }
  throw Error("{} is not loaded", path.string());
}

const LoadedLibrary::Segment& segment_of(const LoadedLibrary& library, std::uint32_t type,
                                         std::uint32_t flags) {
  for (const auto& segment : library.segments) {
    if (segment.p_type == type && (segment.p_flags & flags) == flags) return segment;
  }
  throw Error("{} has no table of its functions", library.file.string());
}

template <class T>
T read_at(const std::byte* address) {
  T value{};
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace

MachineCode::MachineCode(const Path& library) {
  const LoadedLibrary loaded = find_loaded(library);
  const auto& text = segment_of(loaded, PT_LOAD, PF_X);
  const std::size_t lead = text.p_vaddr % sysconf(_SC_PAGESIZE);
  address_ = loaded.base + text.p_vaddr - lead;
  size_ = lead + text.p_filesz;
  void* copy = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, open_file(library, O_RDONLY).get(),
                    static_cast<off_t>(text.p_offset - lead));
  checked(copy == MAP_FAILED ? -1 : 0, "map " + library.string());
  bytes_.reset(static_cast<std::uint8_t*>(copy),
               [size = size_](std::uint8_t* pages) { munmap(pages, size); });

  // The Linux Standard Base gives the layout. Every linker uses these encodings.
  using Header = std::array<std::uint8_t, 4>;
  constexpr Header kUsualHeader = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
  const std::uintptr_t section = loaded.base + segment_of(loaded, PT_GNU_EH_FRAME, 0).p_vaddr;
  section_ = reinterpret_cast<std::byte*>(section);  // NOLINT(performance-no-int-to-ptr)
  if (read_at<Header>(section_) != kUsualHeader) {
    throw Error("{} lists its functions in an unusual encoding", library.string());
  }
  index_ = {reinterpret_cast<const IndexRow*>(section_ + 12), read_at<std::uint32_t>(section_ + 8)};
}

MachineCode::Function MachineCode::function(std::size_t number) const {
  // After its own length and its parent, a description has the function's start and length.
  const std::byte* start = section_ + index_[number].description + 8;
  const std::byte* entry = section_ + index_[number].function;
  const std::uint64_t begin = reinterpret_cast<std::uintptr_t>(entry) - address_;
  const std::uint64_t end = begin + read_at<std::uint32_t>(start + 4);
  if (start + read_at<std::int32_t>(start) != entry || begin >= size_ || end > size_) return {};
  return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

std::optional<std::size_t> MachineCode::function_at(std::uint32_t offset) const {
  const auto from_section =
      static_cast<std::int64_t>(address_ + offset - reinterpret_cast<std::uintptr_t>(section_));
  const std::size_t after =
      std::ranges::upper_bound(index_, from_section, {}, &IndexRow::function) - index_.begin();
  if (after == 0 || offset >= function(after - 1).end) return std::nullopt;
  return after - 1;
}

}  // namespace atenfuzz
