// What the variants and the main program both compile, each for its own level.
#pragma once

#include <stdexcept>
#include <string>

#include "level.h"

template <typename T>
__attribute__((noinline)) std::string TemplateLevel() {
  USE_LEVEL();
  return LEVEL;
}

struct Shape {
  constexpr Shape() = default;
  virtual const char* Level() const {
    USE_LEVEL();
    return LEVEL;
  }
  int touches = 0;
};

__attribute__((noinline)) inline const char* VirtualLevel(const Shape* volatile shape) { return shape->Level(); }

// The program has one of each of these three.
inline std::string& Diary() {
  static std::string diary = "start";
  return diary;
}

inline Shape& Singleton() {
  static Shape shape;  // It starts with the address of a vtable.
  return shape;
}

inline int& PerThread() {
  static thread_local int count;
  return count;
}

int CountConstruction();

template <typename T>
struct Once {
  static int constructions;
  static const int& temporary;
};
template <typename T>
int Once<T>::constructions = CountConstruction();
template <typename T>
const int& Once<T>::temporary = CountConstruction();

// Each level needs one of its own, since their sizes differ.
struct Scratch {
  Scratch() : size(sizeof LEVEL) {}
  volatile int size;
  char bytes[sizeof LEVEL * 64];
};

inline Scratch& OneScratch() {
  static Scratch scratch;
  return scratch;
}

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};
