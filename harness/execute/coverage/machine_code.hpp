// The code of a loaded library: where it lies, and where its functions begin and end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "harness/support/files.hpp"

namespace atenfuzz {

/// Positions in the code are offsets from `address()`.
class MachineCode {
 public:
  struct Function {
    std::uint32_t begin;
    std::uint32_t end;
  };

  /// Throws if the library is not loaded, or has no table of its functions.
  explicit MachineCode(const Path& library);

  /// Of the first page of code, in this process.
  std::uintptr_t address() const { return address_; }
  /// The code as it is in the file, whatever has been mapped over it.
  std::span<const std::uint8_t> bytes() const { return {bytes_.get(), size_}; }

  std::size_t function_count() const { return index_.size(); }
  /// They are numbered in the order of their addresses. One that is not in this code is empty.
  Function function(std::size_t number) const;
  std::optional<std::size_t> function_at(std::uint32_t offset) const;

 private:
  /// A row of `.eh_frame_hdr`, which lists every function for the unwinder. Both members count from
  /// the start of that section.
  struct IndexRow {
    std::int32_t function;
    std::int32_t description;
  };

  std::uintptr_t address_ = 0;
  std::size_t size_ = 0;
  std::shared_ptr<const std::uint8_t> bytes_;
  const std::byte* section_ = nullptr;
  std::span<const IndexRow> index_;
};

}  // namespace atenfuzz
