#include <unistd.h>

#include <cstring>

// It may be in a shared library that is loaded without the kernel.
extern "C" __attribute__((weak)) const char* variant_of_c();

static char notes[256];

void Note(const char* event) {
  if (variant_of_c) variant_of_c();  // Enters the kernel while its initialisers run.
  usleep(2000);                      // Gives other threads the time to get in too early.
  std::strcat(std::strcat(notes, " "), event);
}

const char* Notes() { return notes; }

int CountConstruction() {
  static int count;
  return ++count;
}
