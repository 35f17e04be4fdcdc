// Keeps the variants of a cpu_dispatch_library apart, and writes the C source of its dispatcher.
//
// Its one argument is a file of lines, each a key, a space and a value:
//   library LABEL
//   dispatcher PATH            the source to write
//   runtime PATH               text that the source starts with
//   function NAME              an entry point
//   level NAME                 starts a variant; the build's own comes first, and the best last
//   input PATH, output PATH    one of that variant's objects

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "dispatch_elf.h"
#include "dispatch_isolate.h"

namespace {

std::string library;

struct Job {
  std::string dispatcher;
  std::string runtime;
  std::vector<std::string> functions;
  std::vector<Variant> variants;
};

bool IsIdentifier(const std::string& name) {
  const char* allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !name.empty() && name.find_first_not_of(allowed) == std::string::npos;
}

// Debuggers and c++filt read `NAME.WORD.NUMBER` as a clone of NAME.
std::string Suffix(const std::string& level) {
  std::string word;
  for (char letter : level) word += IsIdentifier(std::string(1, letter)) ? letter : '_';
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a. Two libraries may define the same name.
  for (unsigned char letter : library) hash = (hash ^ letter) * 0x100000001b3;
  return "." + word + "." + std::to_string(hash % 1000000000000);
}

Job ReadJob(const std::string& path) {
  Job job;
  std::istringstream lines(ReadFile(path));
  for (std::string key, value; std::getline(lines, key, ' ') && std::getline(lines, value);) {
    if (key == "library") {
      library = value;
    } else if (key == "dispatcher") {
      job.dispatcher = value;
    } else if (key == "runtime") {
      job.runtime += ReadFile(value) + "\n";
    } else if (key == "function") {
      job.functions.push_back(value);
    } else if (key == "level") {
      job.variants.push_back({value, Suffix(value), job.variants.empty()});
    } else if (key == "input") {
      job.variants.back().objects.emplace_back(value);
    } else {
      job.variants.back().outputs.push_back(value);
    }
  }
  return job;
}

std::string FixForMissing(const Variant& variant, const std::string& function) {
  const std::string mangled = std::to_string(function.size()) + function;
  std::string candidates;
  for (const Object& object : variant.objects) {
    for (const Symbol& symbol : object.symbols) {
      if (symbol.Type() != STT_FUNC || !symbol.IsDefined()) continue;
      const bool is_mangled = StartsWith(symbol.name, "_Z");
      if (symbol.name == function || (is_mangled && symbol.name.find(mangled) != std::string::npos)) {
        return "declare it extern \"C\", and neither static nor in an unnamed namespace";
      }
      if (!is_mangled && !symbol.IsLocal() && !StartsWith(symbol.name, "__")) candidates += " " + symbol.name;
    }
  }
  if (!variant.is_own_level) return "define it for every level";
  const std::string fix = "define it as extern \"C\", or correct the name";
  return candidates.empty() ? fix : fix + "; the sources define" + candidates.substr(0, 300);
}

void CheckDefines(const Variant& variant, const std::string& function) {
  const std::string cause = "`functions` names \"" + function + "\", which ";
  if (!variant.definitions.count(function)) {
    const std::string level = variant.is_own_level ? "" : " for " + variant.level;
    Fail(cause + "the sources do not define" + level, FixForMissing(variant, function));
  }
  const Definition& definition = variant.definitions.at(function);
  if (!definition.section().IsCode() || !IsIdentifier(function)) {
    Fail(cause + "is not a C function", "list a function that returns its value or its address");
  }
  const int kKeepsVectorRegisters = 0x80;  // STO_AARCH64_VARIANT_PCS
  if (definition.symbol->entry.st_other & kKeepsVectorRegisters) {
    Fail(cause + "passes vectors in registers that not every level has", "pass them by pointer");
  }
}

// The entry points, each as visible as the sources made it.
std::string Entries(const Job& job) {
  const char* directives[] = {".globl", ".internal", ".hidden", ".protected"};
  std::ostringstream text;
  for (size_t i = 0; i < job.functions.size(); ++i) {
    const Symbol& symbol = *job.variants[0].definitions.at(job.functions[i]).symbol;
    const char* directive = directives[ELF64_ST_VISIBILITY(symbol.entry.st_other)];
    text << "BZCONF_ENTRY(\"" << job.functions[i] << "\", \"" << i << "\", \"" << directive << "\");\n";
  }
  return text.str();
}

// The variants, best first, for dispatch_entry.inc.
std::string Tables(const Job& job) {
  std::ostringstream declarations, table;
  int count = 0;
  auto declare = [&](const char* kind, const std::string& symbol) {
    const std::string name = "bzconf_symbol_" + std::to_string(count++);
    declarations << kind << "(" << name << ", \"" << symbol << "\");\n";
    return name;
  };
  for (auto variant = job.variants.rbegin(); variant != job.variants.rend(); ++variant) {
    table << "  {\"" << variant->level << "\",\n   (const bzconf_function[]){";
    for (const std::string& function : job.functions) {
      table << declare("BZCONF_FUNCTION", function + variant->suffix) << ", ";
    }
    for (const auto* lists : {&variant->initialisers, &variant->finalisers}) {
      table << "},\n   (const struct bzconf_list[]){";
      for (const FunctionList& list : *lists) {
        table << "{" << declare("BZCONF_LIST", list.symbol) << ", " << list.count << "}, ";
      }
      table << "{0, 0}";
    }
    table << "}},\n";
  }
  return declarations.str() + "static const struct bzconf_variant bzconf_table[] = {\n" + table.str() + "};\n" +
         "static const struct bzconf_variant* bzconf_variants(void) { return bzconf_table; }\n";
}

}  // namespace

void Fail(const std::string& cause, const std::string& fix) {
  std::fprintf(stderr, "%s: %s. Fix: %s.\n", library.c_str(), cause.c_str(), fix.c_str());
  std::exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) Fail("dispatch_tool takes one file", "use it through cpu_dispatch_library");
  Job job = ReadJob(argv[1]);
  for (Variant& variant : job.variants) {
    FindDefinitions(variant);
    for (const std::string& function : job.functions) CheckDefines(variant, function);
    CheckHasNoOtherWayIn(variant);
  }
  ChooseSharedVariables(job.variants);
  const std::string entries = Entries(job);
  for (Variant& variant : job.variants) {
    Isolate(variant);
    for (size_t i = 0; i < variant.objects.size(); ++i) variant.objects[i].Write(variant.outputs[i]);
  }
  WriteFile(job.dispatcher, job.runtime + Tables(job) + entries);
  return 0;
}
