// Generates and examines a fixed number of one overload's cases, through any deaths of its worker.
#pragma once

#include "harness/campaign/lab.hpp"
#include "harness/generate/experience.hpp"

namespace atenfuzz {

class Sweeper {
 public:
  Sweeper(const Settings& settings, const Path& scratch);

  Lab& lab() { return lab_; }

  void sweep(const Schema& schema, const Lab::OnFault& on_fault);

 private:
  /// What a worker leaves for the next. Zeroed, it is ready for an overload.
  struct Progress {
    std::uint64_t next_index;
    bool is_unmade;  // a probe for the next case ended a worker, so it must be made without any
    Experience experience;
  };

  /// The hot loop, in the worker.
  void go_on(const Schema& schema, Attendant& attendant) const;

  const Settings& settings_;
  Shared<Progress> progress_;
  Lab lab_;
};

}  // namespace atenfuzz
