// Names the addresses of a dead worker's stack, in the process that forked it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/execute/sandbox/shared.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace atenfuzz {

struct Frame {
  std::string function;  // demangled; empty if it has no symbol
  std::string module;    // a file's name; empty if only the worker had loaded it
  std::uintptr_t offset = 0;
};

class Symbolizer {
 public:
  std::vector<Frame> name(std::span<const std::uintptr_t> stack);

  /// Names a place in a library, which only another process need have loaded.
  Frame name(const std::string& file, std::uintptr_t offset);

 private:
  struct Symbol {
    std::uintptr_t begin;
    std::uintptr_t end;
    const char* name;
  };

  std::span<const Symbol> symbols(Dwfl_Module* module);

  std::map<std::uintptr_t, std::string> loaded_;  // the files of this process, by their bases
  std::map<std::string, std::shared_ptr<Dwfl>> files_;
  std::map<Dwfl_Module*, Shared<Symbol>> symbols_;  // shared, since a fork does not copy that
};

}  // namespace atenfuzz
