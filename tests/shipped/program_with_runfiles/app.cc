#include <fstream>
#include <iostream>
#include "tools/cpp/runfiles/runfiles.h"
int Part();
extern "C" int vendor();
int main(int, char** words) {
  auto* runfiles = bazel::tools::cpp::runfiles::Runfiles::Create(words[0], BAZEL_CURRENT_REPOSITORY);
  std::cout << Part() + vendor() << std::ifstream(runfiles->Rlocation("bzconf/data/table.txt")).rdbuf();
}
