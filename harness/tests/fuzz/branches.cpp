// A library with a few branches, which is compiled without optimisation so that they stay.
extern "C" int classify(int number) {
  if (number == 0) asm volatile("int3");
  if (number < 0) return -1;
  return 1;
}
