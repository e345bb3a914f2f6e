// Fuzzes Fourier transforms.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) {
  return atenfuzz::fuzz_family("fft_* _fft_* stft istft", argc, argv);
}
