// A variant: the objects that were compiled for one level, and what they define.

#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dispatch_elf.h"

// One object of a variant, and how it was made.
struct Unit {
  explicit Unit(const std::string& input) : object(input) {}

  Object object;
  std::string output;
  bool is_prebuilt = false;          // It was in `srcs`, and so is the same at every level.
  std::string source;                // Empty if Bazel does not tell the command.
  std::vector<std::string> command;  // The source is one of its words.
  std::string split_debug_info, split_debug_output;
};

struct Definition {
  const Object* object;
  const Symbol* symbol;

  const Section& section() const { return object->sections[symbol->section]; }
};

// What was one .init_array or .fini_array section.
struct FunctionList {
  std::string symbol;
  size_t count;
  long priority;
};

struct Address {
  std::string symbol;
  long offset;
};

// When its variant is chosen, `place` is set to `to` if it still holds `from`.
struct Redirect {
  Address place, from, to;
};

struct Variant {
  std::string level;
  std::string suffix;  // Of its private symbols.
  bool is_own_level;   // Any CPU that runs the rest of the program runs this one.
  std::deque<Unit> units;
  std::map<std::string, Definition> definitions;
  std::vector<FunctionList> initialisers, finalisers;
  std::vector<Redirect> redirects;
};

// Each variable that is one object for the whole program, and the library's one definition of it.
using Shared = std::map<std::string, const Symbol*>;

// Any number of objects may define such a symbol, and the linker keeps one. A header makes these.
inline bool IsRepeatable(const Definition& definition) {
  return definition.symbol->Binding() != STB_GLOBAL || definition.section().Has(SHF_GROUP);
}

// libc++ tells types apart by these addresses. They never lead to code of the variant's.
inline bool IsTypeInfo(const std::string& name) { return StartsWith(name, "_ZTI") || StartsWith(name, "_ZTS"); }

inline void AddDefinitions(Variant& variant, const Object& object) {
  for (const Symbol& symbol : object.symbols) {
    if (symbol.IsLocal() || !symbol.IsDefined()) continue;
    const Definition definition = {&object, &symbol};
    if (!variant.definitions.count(symbol.name) || !IsRepeatable(definition)) {
      variant.definitions[symbol.name] = definition;
    }
  }
}

// The place of a definition's object among the variant's units.
inline size_t UnitOf(const Variant& variant, const Definition& definition) {
  size_t index = 0;
  while (&variant.units.at(index).object != definition.object) ++index;
  return index;
}

// The variant's own definitions that a section points to, directly or through one another.
inline std::vector<Definition> Reached(const Variant& variant, const Object& object, const Section& start) {
  std::vector<Definition> reached;
  std::set<const Section*> seen;
  auto follow = [&](const Object& holder, const Section& section) {
    if (!seen.insert(&section).second) return;
    for (const Elf64_Rela& relocation : section.relocations) {
      const Symbol& symbol = holder.SymbolOf(relocation);
      if (symbol.IsLocal()) {
        reached.push_back({&holder, &symbol});
      } else if (variant.definitions.count(symbol.name) && !IsTypeInfo(symbol.name)) {
        reached.push_back(variant.definitions.at(symbol.name));
      }
    }
  };
  follow(object, start);
  for (size_t i = 0; i < reached.size(); ++i) follow(*reached[i].object, reached[i].section());
  return reached;
}

// The relocations that put addresses into a variable.
inline std::vector<Elf64_Rela> AddressesIn(const Section& section, size_t start, size_t size) {
  std::vector<Elf64_Rela> found;
  for (const Elf64_Rela& relocation : section.relocations) {
    if (relocation.r_offset >= start && relocation.r_offset < start + size) found.push_back(relocation);
  }
  return found;
}

inline std::vector<Elf64_Rela> AddressesIn(const Definition& variable) {
  return AddressesIn(variable.section(), variable.symbol->entry.st_value, variable.symbol->entry.st_size);
}
