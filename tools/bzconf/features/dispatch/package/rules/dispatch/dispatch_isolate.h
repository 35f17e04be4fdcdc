// Rewrites a variant's objects, so that its code is reached through the dispatcher alone.
//
// - Each function and variable that it defines gets a name of its own, but for the variables that
//   dispatch_sharing.h shares. So a linker cannot take its copy of an inline function or a vtable
//   for anybody else's.
// - Its initialisers and finalisers become plain arrays, which the dispatcher runs.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "dispatch_variant.h"

// Code that walks such a section, from __start_NAME, would call every variant's functions.
inline bool IsRegistry(const Variant& variant, const Object& object, const Section& section) {
  const bool is_of_compiler = StartsWith(section.name, "__") || section.name.find("asan_globals") != std::string::npos;
  if (StartsWith(section.name, ".") || is_of_compiler || !section.Has(SHF_ALLOC) || section.IsCode()) return false;
  for (const Definition& definition : Reached(variant, object, section)) {
    if (definition.section().IsCode()) return true;
  }
  return false;
}

// Refuses each way into the variant's code that would go round the dispatcher.
inline void CheckHasNoOtherWayIn(const Variant& variant) {
  const std::string move = "move that code to a cc_library in `deps`";
  for (const Unit& unit : variant.units) {
    const Object& object = unit.object;
    for (const Symbol& symbol : object.symbols) {
      if (symbol.Type() != STT_GNU_IFUNC || !symbol.IsDefined()) continue;
      Fail(symbol.name + " is an indirect function, as target_clones makes, whose resolver would run on every CPU",
           "remove the attribute, or " + move);
    }
    for (const Section& section : object.sections) {
      const std::string& name = section.name;
      if (name == ".init" || name == ".fini" || name == ".preinit_array" || StartsWith(name, ".ctors") ||
          StartsWith(name, ".dtors") || IsRegistry(variant, object, section)) {
        Fail(object.path + " lists code in the section " + name + ", from where it could run on any CPU", move);
      }
    }
  }
}

inline void RenameSymbols(const Variant& variant, const Shared& shared, Object& object) {
  for (Symbol& symbol : object.symbols) {
    if (symbol.IsLocal() || !variant.definitions.count(symbol.name)) continue;
    // With its group no longer merged, only a weak symbol may be defined twice.
    if (symbol.IsDefined() && IsRepeatable({&object, &symbol})) symbol.Bind(STB_WEAK);
    if (IsTypeInfo(symbol.name)) {
      if (symbol.IsDefined()) symbol.Bind(STB_WEAK);
    } else if (!shared.count(symbol.name)) {
      symbol.name += variant.suffix;
      symbol.Hide();
    } else if (shared.at(symbol.name) != &symbol) {
      symbol.section = symbol.entry.st_shndx = symbol.entry.st_value = symbol.entry.st_size = 0;
      symbol.Bind(STB_GLOBAL);
    }
  }
}

inline void TakeFunctionList(Variant& variant, Object& object, size_t index) {
  Section& section = object.sections[index];
  const bool is_initialiser = StartsWith(section.name, ".init_array");
  std::vector<FunctionList>& lists = is_initialiser ? variant.initialisers : variant.finalisers;
  const size_t dot = section.name.rfind('.');  // As in .init_array.00101. Those with no number run last.
  const long priority = dot > 0 ? std::atol(&section.name[dot + 1]) : 65536;

  const std::string name = (is_initialiser ? "initialisers_" : "finalisers_") + std::to_string(lists.size());
  const FunctionList list = {name + variant.suffix, section.bytes.size() / 8, priority};
  object.AddHiddenSymbol(list.symbol, index, 0, section.bytes.size());

  auto later = std::find_if(lists.begin(), lists.end(), [&](const FunctionList& l) { return l.priority > priority; });
  lists.insert(later, list);
  section.header.sh_type = SHT_PROGBITS;
  section.header.sh_entsize = 0;
  object.RenameSection(index, ".data.rel.ro.bzconf");
}

// The loader refuses a program with such a note on a lower CPU, and -mneeded adds one.
inline void ClearNeededLevel(Section& notes) {
  const std::string needed_level("\x02\x80\x00\xc0\x04\0\0\0", 8);
  const size_t position = notes.bytes.find(needed_level);
  if (position != std::string::npos) notes.bytes[position + needed_level.size()] = 1;
}

inline void Isolate(Variant& variant, const Shared& shared) {
  for (Unit& unit : variant.units) {
    Object& object = unit.object;
    RenameSymbols(variant, shared, object);
    for (size_t i = 0; i < object.sections.size(); ++i) {
      Section& section = object.sections[i];
      if (section.header.sh_type == SHT_GROUP) {
        section.bytes.at(0) &= ~GRP_COMDAT;  // A linker would drop all but one group of each name.
      } else if (StartsWith(section.name, ".init_array") || StartsWith(section.name, ".fini_array")) {
        TakeFunctionList(variant, object, i);
      } else if (!variant.is_own_level && section.IsCode()) {
        object.RenameSection(i, "bzconf.cpu." + variant.level);  // For `bzconf audit`; strip keeps it.
      } else if (!variant.is_own_level && section.name == ".note.gnu.property") {
        ClearNeededLevel(section);
      }
    }
  }
}
