// Prints the variant that runs, and exits 1 if anything about it is amiss.

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "kernel.h"
#include "shared.h"

static void Expect(const std::string& found, const std::string& wanted) {
  if (found == wanted) return;
  std::printf("found '%s', and not '%s'\n", found.c_str(), wanted.c_str());
  std::exit(1);
}

// The very first calls come from several threads, ahead of the library's own initialisers.
struct Race {
  Race() {
    std::vector<std::thread> threads;
    for (std::string& answer : answers) threads.emplace_back([&answer] { answer = variant(); });
    for (std::thread& thread : threads) thread.join();
  }
  std::string answers[4];
};
static Race race __attribute__((init_priority(150)));

int main() {
  const std::string chosen = variant();
  for (const std::string& answer : race.answers) Expect(answer, chosen);
  Expect(variant_of_c(), chosen);
  Expect(Notes(), " first " + chosen);
  Expect(problem(), "no problem");

  const Shape shape;
  Expect(TemplateLevel<int>(), LEVEL);
  Expect(VirtualLevel(&shape), LEVEL);
  Expect(VirtualLevel(&Singleton()), LEVEL);
  Expect(std::to_string(OneScratch().size), std::to_string(sizeof LEVEL));

  Diary() += " main";
  touch();
  Expect(Diary(), "start main kernel");
  Expect(std::to_string(Singleton().touches) + std::to_string(PerThread()), "11");
  Expect(std::to_string(Once<int>::constructions + Once<int>::temporary), "3");
  Expect(std::to_string(CountConstruction()), "3");

  for (int call = 0; call < 2; ++call) {  // The first call of a function takes another way.
    const Wide wide = mix(1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 8, 7, 6, 5, 4, 3, 2, 1);
    Expect(std::to_string(wide.values[0]) + " " + std::to_string(wide.values[1]), "123456789 987654321");
    Expect(std::to_string(add_all(3, 1.0, 2.0, 4.5)), "7.500000");
  }
  try {
    refuse();
  } catch (const Refusal& refusal) {
    std::printf("%s\n", refusal.what());
  }
  return 0;
}
