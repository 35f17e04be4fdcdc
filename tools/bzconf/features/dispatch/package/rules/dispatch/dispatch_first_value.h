// What a variable holds before any code has run, in a form that two levels can compare.
//
// An address stands for the data that it leads to, so pointers to "sse2" and to "avx2" differ.
// The address of a function or a vtable stands for its name, since its code differs at every level.

#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "dispatch_variant.h"

class FirstValue {
 public:
  std::string text;
  std::set<std::string> names;  // Of the global symbols whose addresses it holds.
  bool is_plain_data = true;    // It leads to constant data alone.

  FirstValue(const Variant& variant, const Definition& variable) : variant_(variant) {
    text = "aligned " + std::to_string(variable.section().header.sh_addralign);
    AddSymbol(*variable.object, *variable.symbol);
  }

 private:
  const Variant& variant_;
  std::set<std::pair<const Section*, size_t>> seen_;

  void AddSymbol(const Object& object, const Symbol& symbol) {
    text += " size " + std::to_string(symbol.entry.st_size);
    AddData(object, object.sections[symbol.section], symbol.entry.st_value, symbol.entry.st_size);
  }

  void AddData(const Object& object, const Section& section, size_t start, size_t size) {
    if (!seen_.emplace(&section, start).second) return;
    std::string bytes = section.bytes.substr(std::min(start, section.bytes.size()), size);
    bytes.erase(bytes.find_last_not_of('\0') + 1);  // Zeros may be padding, or not be stored at all.
    text += " bytes " + std::to_string(bytes.size()) + " " + bytes;
    for (const Elf64_Rela& relocation : AddressesIn(section, start, size)) {
      text += " at " + std::to_string(relocation.r_offset - start);
      AddAddress(object, object.SymbolOf(relocation), relocation.r_addend);
    }
  }

  void AddAddress(const Object& object, const Symbol& symbol, long offset) {
    if (symbol.IsLocal() && symbol.section) return AddLocalAddress(object, symbol, offset);
    text += " " + symbol.name + "+" + std::to_string(offset);
    names.insert(symbol.name);
    const auto found = variant_.definitions.find(symbol.name);
    if (found != variant_.definitions.end() && !IsTypeInfo(symbol.name)) {
      AddTarget(*found->second.object, *found->second.symbol);
    }
  }

  // An assembler gives such an address as an offset into its section.
  void AddLocalAddress(const Object& object, const Symbol& base, long offset) {
    const size_t place = base.entry.st_value + offset;
    if (const Symbol* holder = SymbolAt(object, base.section, place)) {
      const long inside = place - holder->entry.st_value;
      if (!holder->IsLocal()) return AddAddress(object, *holder, inside);
      text += (holder->Type() == STT_FUNC ? " " + holder->name : "") + " +" + std::to_string(inside);
      return AddTarget(object, *holder);
    }
    const Section& section = object.sections[base.section];
    if (section.IsCode() || section.IsMutable()) is_plain_data = false;
    if (!section.IsCode()) AddData(object, section, place, EndOfLiteral(object, base.section, place) - place);
  }

  void AddTarget(const Object& object, const Symbol& symbol) {
    const Section& section = object.sections[symbol.section];
    const bool is_code = section.IsCode() || StartsWith(symbol.name, "_ZT");
    if (is_code || section.IsMutable()) is_plain_data = false;
    if (!is_code) AddSymbol(object, symbol);
  }

  // The symbol that covers a place, or ends there. A global one wins over its local aliases.
  static const Symbol* SymbolAt(const Object& object, size_t section, size_t place) {
    if (object.sections[section].Has(SHF_STRINGS)) return nullptr;
    const Symbol* best = nullptr;
    for (const Symbol& symbol : object.symbols) {
      const Elf64_Sym& entry = symbol.entry;
      if (symbol.section != section || !entry.st_size) continue;
      const size_t end = entry.st_value + entry.st_size;
      const bool ends_there = place == end && end == object.sections[section].header.sh_size;
      if (((entry.st_value <= place && place < end) || ends_there) && (!best || best->IsLocal())) best = &symbol;
    }
    return best;
  }

  // A literal has no symbol to give its size. It ends with its terminator where the section tells
  // the width of its characters, and otherwise where the next thing that is pointed to begins.
  static size_t EndOfLiteral(const Object& object, size_t index, size_t start) {
    const Section& section = object.sections[index];
    const size_t width = section.Has(SHF_STRINGS) ? section.header.sh_entsize : 1;
    size_t terminator = start;
    while (terminator < section.bytes.size() && section.bytes.compare(terminator, width, std::string(width, '\0'))) {
      terminator += width;
    }
    if (section.Has(SHF_STRINGS)) return terminator;
    size_t end = std::max<size_t>(start, section.header.sh_size);
    for (const Section& user : object.sections) {
      for (const Elf64_Rela& relocation : user.relocations) {
        const Symbol& symbol = object.SymbolOf(relocation);
        if (symbol.section != index) continue;
        // x86 code counts from the end of its four-byte offset.
        const bool counts_from_end = object.IsX86() && ELF64_R_TYPE(relocation.r_info) == R_X86_64_PC32;
        const size_t place = symbol.entry.st_value + relocation.r_addend + (counts_from_end ? 4 : 0);
        if (place > terminator) end = std::min(end, place);
      }
    }
    return end;
  }
};
