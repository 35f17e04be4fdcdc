// Keeps the variants of a cpu_dispatch_library apart, and writes the C source of its dispatcher.
//
// Its one argument is a file of lines, each a key, a space and a value:
//   library LABEL
//   dispatcher PATH            the source to write
//   runtime PATH               text that the source starts with
//   scratch PATH               a folder for what the compiler writes
//   environment NAME=VALUE     a variable for the compiler
//   function NAME              an entry point
//   shared NAME, private NAME  a variable that the user has decided on
//   lto KIND                   a feature turns LTO on for the rest of the program
//   level NAME                 starts a variant; the build's own comes first, and the best last
//   input PATH                 starts one of that variant's objects; every variant has them in one order
// These describe the latest object:
//   output PATH                where it goes
//   source PATH, argument WORD how it was compiled
//   prebuilt PATH              it was not compiled here
//   dwo PATH, dwo_output PATH  its split debug information, and the assembly to write for that

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "dispatch_isolate.h"
#include "dispatch_sharing.h"

namespace {

std::string library;
bool has_refused = false;

struct Job {
  std::string dispatcher;
  std::string runtime;
  std::string scratch;
  std::vector<std::string> functions;
  Attributes attributes;
  std::deque<Variant> variants;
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

void Describe(Unit& unit, const std::string& key, const std::string& value) {
  if (key == "output") unit.output = value;
  if (key == "source") unit.source = value;
  if (key == "argument") unit.command.push_back(value);
  if (key == "prebuilt") unit.is_prebuilt = true;
  if (key == "dwo") unit.split_debug_info = value;
  if (key == "dwo_output") unit.split_debug_output = value;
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
    } else if (key == "scratch") {
      job.scratch = value;
    } else if (key == "environment") {
      putenv(strdup(value.c_str()));
    } else if (key == "function") {
      job.functions.push_back(value);
      job.attributes.functions.insert(value);
    } else if (key == "shared") {
      job.attributes.shared_variables.insert(value);
    } else if (key == "private") {
      job.attributes.private_variables.insert(value);
    } else if (key == "lto") {
      job.attributes.has_lto = true;
    } else if (key == "level") {
      job.variants.push_back({value, Suffix(value), job.variants.empty()});
    } else if (key == "input") {
      job.variants.back().units.emplace_back(value);
    } else {
      if (key == "argument" && StartsWith(value, "-flto")) job.attributes.has_lto = true;
      Describe(job.variants.back().units.back(), key, value);
    }
  }
  return job;
}

std::string FixForMissing(const Variant& variant, const std::string& function) {
  const std::string mangled = std::to_string(function.size()) + function;
  std::string candidates;
  for (const Unit& unit : variant.units) {
    for (const Symbol& symbol : unit.object.symbols) {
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
  std::map<std::string, std::string> declared;
  auto declare = [&](const char* kind, const std::string& symbol) {
    std::string& name = declared[symbol];
    if (name.empty()) {
      name = "bzconf_symbol_" + std::to_string(declared.size());
      declarations << kind << "(" << name << ", \"" << symbol << "\");\n";
    }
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
    table << "},\n   (const struct bzconf_redirect[]){";
    for (const Redirect& redirect : variant->redirects) {
      table << "{";
      for (const Address* address : {&redirect.place, &redirect.from, &redirect.to}) {
        table << "(char*)" << declare("BZCONF_ADDRESS", address->symbol) << " + " << address->offset << ", ";
      }
      table << "}, ";
    }
    table << "{0, 0, 0}}},\n";
  }
  return declarations.str() + "static const struct bzconf_variant bzconf_table[] = {\n" + table.str() + "};\n" +
         "static const struct bzconf_variant* bzconf_variants(void) { return bzconf_table; }\n";
}

// Assembly whose split debug information is the unit's. Bazel puts a .dwo file into a .dwp only if
// a library of the link compiled it, and the variants' own libraries are never linked.
std::string DebugInfoAsAssembly(const Unit& unit) {
  std::string text = ".section .note.GNU-stack, \"\", %progbits\n";
  auto copy = [&](const Section& section, const char* flags) {
    text += ".section " + section.name + ", " + flags + "\n";
    for (size_t i = 0; i < section.bytes.size(); ++i) {
      text += (i % 64 ? "," : "\n.byte ") + std::to_string(static_cast<unsigned char>(section.bytes[i]));
    }
    text += "\n";
  };
  // Without this note, the program would lose its branch protection.
  for (const Section& section : unit.object.sections) {
    if (section.name == ".note.gnu.property") copy(section, "\"a\", %note\n.p2align 3");
  }
  if (ReadFile(unit.split_debug_info).empty()) return text;
  const Object split(unit.split_debug_info);
  for (const Section& section : split.sections) {
    if (!StartsWith(section.name, ".debug_")) continue;
    const char* plain = section.Has(SHF_STRINGS) ? "\"eMS\", %progbits, 1" : "\"e\", %progbits";
    copy(section, section.Has(SHF_COMPRESSED) ? "\"0x80000800\", %progbits" : plain);
  }
  return text;
}

}  // namespace

void Note(const std::string& text) { std::fprintf(stderr, "%s: %s.\n", library.c_str(), text.c_str()); }

void Refuse(const std::string& cause, const std::string& fix) {
  Note(cause + ". Fix: " + fix);
  has_refused = true;
}

void Fail(const std::string& cause, const std::string& fix) {
  Refuse(cause, fix);
  std::exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) Fail("dispatch_tool takes one file", "use it through cpu_dispatch_library");
  Job job = ReadJob(argv[1]);
  for (Variant& variant : job.variants) {
    for (const Unit& unit : variant.units) AddDefinitions(variant, unit.object);
    for (const std::string& function : job.functions) CheckDefines(variant, function);
    CheckHasNoOtherWayIn(variant);
  }
  const Compiler compiler(job.scratch);
  const Shared shared = Sharing(job.variants, job.attributes, compiler).Choose();
  compiler.CleanUp();
  if (has_refused) return 1;
  const std::string entries = Entries(job);
  for (Variant& variant : job.variants) {
    Isolate(variant, shared);
    for (Unit& unit : variant.units) {
      unit.object.Write(unit.output);
      if (!unit.split_debug_info.empty()) WriteFile(unit.split_debug_output, DebugInfoAsAssembly(unit));
    }
  }
  WriteFile(job.dispatcher, job.runtime + Tables(job) + entries);
  return 0;
}
