// Makes the addresses in a shared variable safe to follow, whichever variant is chosen.
//
// The library's definition of a shared variable is that of the build's own level, so its addresses
// lead to code that any CPU can run. But that code may read the variables of its own variant, which
// are never initialised if another is chosen. The dispatcher turns such addresses to the chosen one.

#pragma once

#include <string>
#include <vector>

#include "dispatch_variant.h"

// Whether it is right only in the chosen variant: it is of the sources, or is a private variable.
inline bool IsOfOneVariant(const Definition& definition, const Shared& shared) {
  const bool is_local = definition.symbol->IsLocal();
  if (!is_local && !IsRepeatable(definition)) return true;
  if (!definition.section().IsMutable()) return false;
  for (const Symbol& symbol : definition.object->symbols) {
    if (symbol.section != definition.symbol->section) continue;
    if (symbol.Type() != STT_OBJECT && symbol.Type() != STT_TLS) continue;
    // Sanitizers and coverage add data of their own.
    return !shared.count(symbol.name) && !StartsWith(symbol.name, ".L") && !StartsWith(symbol.name, "__");
  }
  return false;
}

// The addresses in a variable that lead to something of one variant, directly or not.
inline std::vector<Elf64_Rela> AddressesToRedirect(const Variant& variant, const Definition& variable,
                                                   const Shared& shared) {
  std::vector<Elf64_Rela> found;
  for (const Elf64_Rela& relocation : AddressesIn(variable)) {
    if (shared.count(variable.object->SymbolOf(relocation).name)) continue;
    Section start = {};
    start.relocations = {relocation};
    for (const Definition& reached : Reached(variant, *variable.object, start)) {
      if (!IsOfOneVariant(reached, shared)) continue;
      found.push_back(relocation);
      break;
    }
  }
  return found;
}

// The address that a variable holds at `offset`, as the dispatcher can name it.
inline Address AddressHeld(Variant& variant, const std::string& name, size_t offset) {
  const Definition variable = variant.definitions.at(name);
  const Elf64_Rela relocation = AddressesIn(variable.section(), variable.symbol->entry.st_value + offset, 1).at(0);
  const Symbol& target = variable.object->SymbolOf(relocation);
  if (!target.IsLocal()) return {target.name + variant.suffix, relocation.r_addend};
  const size_t unit = UnitOf(variant, variable);
  Object& object = variant.units[unit].object;
  const std::string label = "target_" + std::to_string(unit) + "_" + std::to_string(object.symbols.size());
  object.AddHiddenSymbol(label + variant.suffix, target.section, target.entry.st_value, 0);
  return {label + variant.suffix, relocation.r_addend};
}

inline void AddRedirect(Variant& own, Variant& higher, const std::string& name, const Elf64_Rela& relocation) {
  const long offset = relocation.r_offset - own.definitions.at(name).symbol->entry.st_value;
  const Address place = {name, offset};
  higher.redirects.push_back({place, AddressHeld(own, name, offset), AddressHeld(higher, name, offset)});
}
