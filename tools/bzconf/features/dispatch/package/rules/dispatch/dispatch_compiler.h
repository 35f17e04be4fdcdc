// Runs a source's compile command again, to learn what its object does not show.

#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "dispatch_variant.h"

class Compiler {
 public:
  // The commands write into the folder `scratch`, and name their main output `o`.
  explicit Compiler(const std::string& scratch) : scratch_(scratch) {}

  std::string Output() const { return scratch_ + "/o"; }

  // The unit's source, with its macros expanded for its own level.
  std::string Preprocessed(const Unit& unit) const { return Preprocessed(unit, unit.command); }

  // Whether preprocessed text compiles as the unit did. If so, its object is at Output().
  bool Compiles(const Unit& unit, const std::string& text) const { return RunOn(text, unit, unit.command, "-c"); }

  // The unoptimised assembly of `unit`'s source and `extra`, in the instructions of `target`'s level.
  // It is empty if they do not compile.
  std::string Assembly(const Unit& unit, const std::string& extra, const Unit& target) const {
    const std::string text = Preprocessed(unit, Unoptimised(unit.command)) + extra;
    return RunOn(text, target, Unoptimised(target.command), "-S") ? ReadFile(Output()) : "";
  }

  void CleanUp() const {
    for (const char* name : {"/o", "/log", "/source.ii"}) std::remove((scratch_ + name).c_str());
  }

 private:
  using Command = std::vector<std::string>;
  std::string scratch_;

  // Also drops the flags that add code of their own, or change the assembly's syntax.
  Command Unoptimised(const Command& command) const {
    Command kept;
    for (const std::string& word : command) {
      bool is_dropped = false;
      for (const char* start : {"-fsanitize", "-fprofile", "-fcoverage", "-ftest-coverage", "--coverage", "-masm="}) {
        is_dropped = is_dropped || StartsWith(word, start);
      }
      if (!is_dropped) kept.push_back(word);
    }
    kept.insert(kept.end(), {"-O0", "-g0", "-fno-verbose-asm"});
    // How clang calls a function that may throw depends on what it has compiled before. gcc lacks the flag.
    if (Run({command[0], "-fignore-exceptions", "-xc++", "/dev/null", "-o", Output()}, "-E")) {
      kept.push_back("-fignore-exceptions");
    }
    return kept;
  }

  std::string Preprocessed(const Unit& unit, const Command& command) const {
    if (!Run(command, "-E")) {
      Fail("cannot preprocess " + unit.source + ":\n" + ReadFile(scratch_ + "/log"), "report this to bzconf");
    }
    return ReadFile(Output());
  }

  bool RunOn(const std::string& text, const Unit& unit, Command command, const char* stage) const {
    const std::string path = scratch_ + "/source.ii";
    WriteFile(path, text);
    for (std::string& word : command) {
      if (word == unit.source) word = path;
    }
    command.push_back("-fno-access-control");  // The text may name a private member.
    return Run(command, stage);
  }

  bool Run(Command command, const char* stage) const {
    command.insert(command.end(), {stage, "-w"});
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(&word[0]);
    words.push_back(nullptr);
    const std::string log = scratch_ + "/log";
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    pid_t child;
    int status = 0;
    const bool ran = posix_spawnp(&child, words[0], &streams, nullptr, words.data(), environ) == 0 &&
                     waitpid(child, &status, 0) == child && WIFEXITED(status);
    posix_spawn_file_actions_destroy(&streams);
    if (!ran) Fail("cannot run " + command[0], "build again");
    return WEXITSTATUS(status) == 0;
  }
};
