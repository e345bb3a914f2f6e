#include "harness/campaign/examples.hpp"

#include "harness/case/corpus_files.hpp"
#include "harness/case/other_release.hpp"
#include "harness/case/program.hpp"
#include "harness/generate/scaled_down.hpp"
#include "harness/report/terminal.hpp"

namespace atenfuzz {

void load_examples(std::span<const Path> paths, SearchSettings& settings) {
  // Every worker holds them all, so a large one is kept as a few small ones.
  constexpr int kSmallCopies = 6;
  const OracleContext& context = settings.context;
  Rng rng(settings.seed);
  const auto add = [&](const Call& call) {
    auto& examples = settings.examples[call.schema];
    for (int copy = 0; copy < kSmallCopies; ++copy) {
      Call small = scaled_down(call, settings.max_elements, rng);
      if (examples.empty() || examples.back() != small) examples.push_back(std::move(small));
    }
  };
  const auto load = [&](const Field& stored, const std::string& source) {
    auto [test_case, obstacle] = read_case_on(stored, context.catalog, context.target.release);
    if (!test_case) {
      return fmt::print(stderr, "atenfuzz: {}: {}, so it is left out\n", inert(source),
                        inert(obstacle));
    }
    for (Call& call : test_case->calls) {
      bool takes_result = false;
      for (Value& argument : call.args) {
        replace_references(argument, [&](TensorRef ref) -> Value {
          takes_result = takes_result || !ref.is_input();
          return ref.is_input() ? test_case->inputs[ref.index].tensor : Value();
        });
      }
      for_each_tensor(call, [](Tensor& tensor) { tensor.alias.clear(); });
      if (!takes_result) add(call);
    }
  };
  for (const Path& path : paths) for_each_stored_case(path, load);
  if (!paths.empty() && settings.examples.empty())
    throw Error("--seeds: {} holds no call that this target can make", paths.front().string());
}

}  // namespace atenfuzz
