// Fuzzes every operator.
#include "fuzzers/fuzzer.hpp"

int main(int argc, char** argv) { return atenfuzz::fuzz_family("", argc, argv); }
