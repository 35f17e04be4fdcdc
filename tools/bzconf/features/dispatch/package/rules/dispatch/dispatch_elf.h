// A 64-bit little-endian ELF object, which can be read, changed and written.

#pragma once

#include <elf.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

// Ends the build with a cause and a fix.
[[noreturn]] void Fail(const std::string& cause, const std::string& fix);

// The same, but the build ends only once the tool has looked for more to refuse.
void Refuse(const std::string& cause, const std::string& fix);

// Tells the user something, and lets the build go on.
void Note(const std::string& text);

inline bool StartsWith(const std::string& text, const std::string& start) {
  return text.compare(0, start.size(), start) == 0;
}

inline std::string ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot read " + path, "build again");
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

inline void WriteFile(const std::string& path, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  if (!file) Fail("cannot write " + path, "free some disk space");
}

struct Section {
  Elf64_Shdr header;
  std::string name;
  std::string bytes;
  std::vector<Elf64_Rela> relocations;

  bool Has(Elf64_Xword flag) const { return (header.sh_flags & flag) != 0; }
  bool IsCode() const { return Has(SHF_EXECINSTR); }
  // Only the loader writes to .data.rel.ro.
  bool IsMutable() const { return Has(SHF_WRITE) && !StartsWith(name, ".data.rel.ro"); }
};

struct Symbol {
  Elf64_Sym entry;
  std::string name;
  size_t section;  // 0 if it is undefined, absolute or common.

  int Type() const { return ELF64_ST_TYPE(entry.st_info); }
  int Binding() const { return ELF64_ST_BIND(entry.st_info); }
  bool IsLocal() const { return Binding() == STB_LOCAL; }
  bool IsDefined() const { return section != 0 || entry.st_shndx == SHN_ABS; }
  void Bind(int binding) { entry.st_info = ELF64_ST_INFO(binding, Type()); }
  void Hide() { entry.st_other = (entry.st_other & ~3) | STV_HIDDEN; }
};

class Object {
 public:
  std::string path;
  std::vector<Section> sections;
  std::deque<Symbol> symbols;  // Adding one leaves pointers to the others valid.

  explicit Object(const std::string& input) : path(input), file_(ReadFile(input)) {
    if (StartsWith(file_, "BC\xc0\xde")) RefuseIntermediateCode();
    if (!StartsWith(file_, "\177ELF\2\1")) {
      Fail(path + " is not a 64-bit little-endian ELF object", "use cc_library for this platform");
    }
    header_ = At<Elf64_Ehdr>(file_, 0);
    ReadSections();
    ReadSymbols();
    ReadRelocations();
  }

  bool IsX86() const { return header_.e_machine == EM_X86_64; }

  bool IsByClang() const {
    for (const Section& section : sections) {
      if (section.name == ".comment" && section.bytes.find("clang") != std::string::npos) return true;
    }
    return false;
  }

  const Symbol& SymbolOf(const Elf64_Rela& relocation) const { return symbols.at(ELF64_R_SYM(relocation.r_info)); }

  // Names a place in a section, for the other objects of the same link.
  void AddHiddenSymbol(const std::string& name, size_t section, size_t offset, size_t size) {
    Symbol symbol = {};
    symbol.name = name;
    symbol.section = section;
    symbol.entry.st_info = ELF64_ST_INFO(STB_GLOBAL, sections[section].IsCode() ? STT_FUNC : STT_OBJECT);
    symbol.entry.st_value = offset;
    symbol.entry.st_size = size;
    symbol.Hide();
    symbols.push_back(symbol);
  }

  // Also renames the section of its relocations, which GNU ld expects to match.
  void RenameSection(size_t index, const std::string& name) {
    sections[index].name = name;
    if (relocations_of_[index]) sections[relocations_of_[index]].name = ".rela" + name;
  }

  // The file as it was, followed by the sections that have changed and by new headers.
  void Write(const std::string& output) {
    StoreSymbols();
    for (Section& section : sections) section.header.sh_name = AddName(section_names_, section.name);
    std::string content = file_;
    for (Section& section : sections) {
      Elf64_Shdr& header = section.header;
      if (!HasBytes(header) || section.bytes == file_.substr(header.sh_offset, header.sh_size)) continue;
      header.sh_offset = Align(content);
      header.sh_size = section.bytes.size();
      content += section.bytes;
    }
    header_.e_shoff = Align(content);
    for (const Section& section : sections) Append(content, section.header);
    std::memcpy(&content[0], &header_, sizeof header_);
    WriteFile(output, content);
  }

 private:
  std::string file_;
  Elf64_Ehdr header_;
  size_t section_names_ = 0, symbol_table_ = 0;
  size_t large_indices_ = 0;  // The section that holds the symbols' section numbers beyond 16 bits.
  std::vector<size_t> relocations_of_;

  template <typename T>
  T At(const std::string& bytes, size_t offset) const {
    if (offset + sizeof(T) > bytes.size()) Fail(path + " is truncated", "build again");
    T value;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
  }

  template <typename T>
  static void Append(std::string& bytes, const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  static size_t Align(std::string& content) {
    content.resize((content.size() + 7) / 8 * 8);
    return content.size();
  }

  static bool HasBytes(const Elf64_Shdr& header) {
    return header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
  }

  std::string NameAt(size_t table, size_t offset) const { return &sections.at(table).bytes.at(offset); }

  size_t AddName(size_t table, const std::string& name) {
    if (name.empty()) return 0;
    std::string& names = sections[table].bytes;
    const size_t offset = names.size();
    names.append(name.c_str(), name.size() + 1);
    return offset;
  }

  void RefuseIntermediateCode() const {
    Fail(path + " was compiled for LTO, and so holds no machine code to keep apart",
         "pass -flto by --copt or `copts`, which this rule overrides, and not by --per_file_copt");
  }

  void ReadSections() {
    // Numbers that are too large for the file's header are in the first section's.
    const Elf64_Shdr first = At<Elf64_Shdr>(file_, header_.e_shoff);
    sections.resize(header_.e_shnum ? header_.e_shnum : first.sh_size);
    section_names_ = header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx;
    for (size_t i = 0; i < sections.size(); ++i) {
      const Elf64_Shdr header = At<Elf64_Shdr>(file_, header_.e_shoff + i * sizeof header);
      sections[i].header = header;
      if (HasBytes(header)) sections[i].bytes = file_.substr(header.sh_offset, header.sh_size);
      if (header.sh_type == SHT_SYMTAB) symbol_table_ = i;
      if (header.sh_type == SHT_SYMTAB_SHNDX) large_indices_ = i;
    }
    for (Section& section : sections) {
      section.name = NameAt(section_names_, section.header.sh_name);
      if (StartsWith(section.name, ".gnu.lto_") || section.name == ".llvm.lto") RefuseIntermediateCode();
    }
  }

  void ReadSymbols() {
    const Section& table = sections[symbol_table_];
    for (size_t i = 0; i < table.bytes.size() / sizeof(Elf64_Sym); ++i) {
      const Elf64_Sym entry = At<Elf64_Sym>(table.bytes, i * sizeof entry);
      size_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
      if (entry.st_shndx == SHN_XINDEX) section = At<Elf64_Word>(sections[large_indices_].bytes, i * 4);
      symbols.push_back({entry, NameAt(table.header.sh_link, entry.st_name), section});
    }
  }

  void ReadRelocations() {
    const Elf64_Word kCompactRelocations = 0x40000014;
    relocations_of_.resize(sections.size());
    for (size_t i = 0; i < sections.size(); ++i) {
      const Section& table = sections[i];
      if (table.header.sh_type == kCompactRelocations) Fail(path + " has compact relocations", "remove -Wa,--crel");
      if (table.header.sh_type != SHT_RELA) continue;
      relocations_of_.at(table.header.sh_info) = i;
      for (size_t offset = 0; offset < table.bytes.size(); offset += sizeof(Elf64_Rela)) {
        sections[table.header.sh_info].relocations.push_back(At<Elf64_Rela>(table.bytes, offset));
      }
    }
  }

  void StoreSymbols() {
    if (!symbol_table_) return;
    std::string entries, large_indices;
    for (Symbol& symbol : symbols) {
      const bool is_large = symbol.section >= SHN_LORESERVE;
      if (symbol.section) symbol.entry.st_shndx = is_large ? SHN_XINDEX : symbol.section;
      const size_t names = sections[symbol_table_].header.sh_link;
      if (!symbol.IsLocal()) symbol.entry.st_name = AddName(names, symbol.name);
      Append(entries, symbol.entry);
      Append(large_indices, static_cast<Elf64_Word>(is_large ? symbol.section : 0));
      if (is_large && !large_indices_) Fail(path + " has too many sections", "split its source");
    }
    sections[symbol_table_].bytes = entries;
    if (large_indices_) sections[large_indices_].bytes = large_indices;
  }
};
