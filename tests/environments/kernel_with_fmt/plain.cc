#include <thread>

extern "C" int seven();

int main() {
  int caught = 0;
  std::thread([&] {
    try {
      throw seven();
    } catch (int number) {
      caught = number;
    }
  }).join();
  return caught != 7;
}
