// Rewrites a variant's objects, so that its code is reached through the dispatcher alone.
//
// - Each function and variable that it defines gets a name of its own. So a linker cannot take its
//   copy of an inline function or a vtable for anybody else's.
// - The exception is a variable that headers define, such as a static in an inline function. The
//   program has one of those, as the language promises, unless sharing it would be unsafe.
// - Its initialisers and finalisers become plain arrays, which the dispatcher runs.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dispatch_elf.h"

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

struct Variant {
  std::string level;
  std::string suffix;  // Of its private symbols.
  bool is_own_level;   // Any CPU that runs the rest of the program runs this one.
  std::vector<Object> objects;
  std::vector<std::string> outputs;
  std::map<std::string, Definition> definitions;  // Valid until the objects are rewritten.
  std::set<std::string> shared;                   // Definitions that keep their names.
  std::set<std::string> borrowed;                 // Those that give way to a lower variant's.
  std::vector<FunctionList> initialisers, finalisers;
};

// Any number of objects may define such a symbol, and the linker keeps one.
inline bool IsRepeatable(const Definition& definition) {
  return definition.symbol->Binding() != STB_GLOBAL || definition.section().Has(SHF_GROUP);
}

// libc++ tells types apart by these addresses. They never lead to code of the variant's.
inline bool IsTypeInfo(const std::string& name) { return StartsWith(name, "_ZTI") || StartsWith(name, "_ZTS"); }

inline void FindDefinitions(Variant& variant) {
  for (const Object& object : variant.objects) {
    for (const Symbol& symbol : object.symbols) {
      if (symbol.IsLocal() || !symbol.IsDefined()) continue;
      const Definition definition = {&object, &symbol};
      if (!variant.definitions.count(symbol.name) || !IsRepeatable(definition)) {
        variant.definitions[symbol.name] = definition;
      }
    }
  }
}

// The variant's own definitions that a section points to, directly or through one another.
inline std::vector<Definition> Reached(const Variant& variant, const Object& object, const Section& start) {
  std::vector<Definition> reached;
  std::set<const Section*> seen;
  auto follow = [&](const Object& holder, const Section& section) {
    if (!seen.insert(&section).second) return;
    for (size_t index : section.references) {
      const Symbol& symbol = holder.symbols.at(index);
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

// Whether a source file defines it, and so no code outside the library can have the like.
inline bool IsOfTheSources(const Definition& definition) {
  if (!definition.symbol->IsLocal()) return !IsRepeatable(definition);
  if (!definition.section().IsMutable()) return false;
  for (const Symbol& symbol : definition.object->symbols) {  // Sanitizers add data that has no name.
    if (symbol.section == definition.symbol->section && symbol.Type() == STT_OBJECT) {
      return !StartsWith(symbol.name, ".L") && !StartsWith(symbol.name, "__");
    }
  }
  return false;
}

inline std::string InitialValue(const Definition& definition) {
  const Elf64_Sym& entry = definition.symbol->entry;
  if (definition.section().header.sh_type == SHT_NOBITS) return "";
  return definition.section().bytes.substr(entry.st_value, entry.st_size);
}

// A header may define a variable differently for each level, such as a buffer of one vector.
inline bool AreAlike(const Definition& one, const Definition& other) {
  return one.symbol->entry.st_size == other.symbol->entry.st_size && InitialValue(one) == InitialValue(other) &&
         one.section().header.sh_addralign == other.section().header.sh_addralign;
}

inline bool MayBeShared(const Variant& variant, const Definition& definition, bool is_defined_lower) {
  const Section& section = definition.section();
  if (!definition.symbol->section || section.IsCode() || !IsRepeatable(definition)) return false;
  if (section.references.empty()) return true;
  // A constant with addresses in it, such as a vtable, must lead to the variant's own code.
  if (!section.IsMutable()) return false;
  // A variable may start with addresses too, but then they must be safe for any CPU to follow.
  if (!variant.is_own_level) return is_defined_lower;
  const std::vector<Definition> reached = Reached(variant, *definition.object, section);
  return std::none_of(reached.begin(), reached.end(), IsOfTheSources);
}

// _ZGVx records whether x has been initialised, so the two must be shared or private together.
inline bool GuardsPrivateVariable(const Variant& variant, const std::string& guard) {
  const std::string x = guard.substr(4);
  const std::string unmangled = x.substr(std::min(x.find_first_not_of("0123456789"), x.size()));
  for (const std::string& name : {"_Z" + x, "_ZGR" + x, unmangled}) {  // _ZGR is a reference's temporary.
    if (variant.definitions.count(name)) return !variant.shared.count(name) && !variant.borrowed.count(name);
  }
  return false;
}

// `variants` starts with the build's own level.
inline void ChooseSharedVariables(std::vector<Variant>& variants) {
  std::map<std::string, Definition> lowest;
  for (Variant& variant : variants) {
    auto consider = [&](const std::string& name, const Definition& definition) {
      if (!MayBeShared(variant, definition, lowest.count(name) != 0)) return;
      if (lowest.emplace(name, definition).second) {
        variant.shared.insert(name);
      } else if (AreAlike(lowest.at(name), definition)) {
        variant.borrowed.insert(name);
      }
    };
    for (const auto& item : variant.definitions) {
      if (IsTypeInfo(item.first)) {
        variant.shared.insert(item.first);
      } else if (!StartsWith(item.first, "_ZGV")) {
        consider(item.first, item.second);
      }
    }
    for (const auto& item : variant.definitions) {
      if (StartsWith(item.first, "_ZGV") && !GuardsPrivateVariable(variant, item.first)) {
        consider(item.first, item.second);
      }
    }
  }
}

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
  for (const Object& object : variant.objects) {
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

inline void RenameSymbols(const Variant& variant, Object& object) {
  for (Symbol& symbol : object.symbols) {
    if (symbol.IsLocal() || !variant.definitions.count(symbol.name)) continue;
    if (variant.borrowed.count(symbol.name)) {
      symbol.section = symbol.entry.st_shndx = symbol.entry.st_value = symbol.entry.st_size = 0;
      symbol.Bind(STB_GLOBAL);
      continue;
    }
    const bool is_shared = variant.shared.count(symbol.name) != 0;
    // With its group no longer merged, only a weak symbol may be defined twice.
    if (symbol.IsDefined() && (is_shared || IsRepeatable({&object, &symbol}))) symbol.Bind(STB_WEAK);
    if (is_shared) continue;
    symbol.name += variant.suffix;
    symbol.Hide();
  }
}

inline void TakeFunctionList(Variant& variant, Object& object, size_t index) {
  Section& section = object.sections[index];
  const bool is_initialiser = StartsWith(section.name, ".init_array");
  std::vector<FunctionList>& lists = is_initialiser ? variant.initialisers : variant.finalisers;
  const size_t dot = section.name.rfind('.');  // As in .init_array.00101. Those with no number run last.
  const long priority = dot > 0 ? std::atol(&section.name[dot + 1]) : 65536;

  Symbol start = {};
  start.name = (is_initialiser ? "initialisers_" : "finalisers_") + std::to_string(lists.size()) + variant.suffix;
  start.section = index;
  start.entry.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT);
  start.entry.st_size = section.bytes.size();
  start.Hide();
  object.symbols.push_back(start);

  const FunctionList list = {start.name, section.bytes.size() / 8, priority};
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

inline void Isolate(Variant& variant) {
  for (Object& object : variant.objects) {
    RenameSymbols(variant, object);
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
