// Decides which of the variables that headers define are one object for the whole program.
//
// The rule: a variable that can be written is shared, unless its size, alignment or first value
// depends on the level. A constant is each variant's own, and keeps the program's address only
// where the build's own level shows that nothing else would change. Where the rule cannot be
// applied, the build fails and names the variable.

#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "dispatch_compiler.h"
#include "dispatch_first_value.h"
#include "dispatch_initialiser.h"
#include "dispatch_redirect.h"
#include "dispatch_variant.h"

using Names = std::set<std::string>;

// What the library's attributes say.
struct Attributes {
  Names functions, shared_variables, private_variables;
  bool has_lto = false;  // The rest of the program is built with it.
};

// A variable's name as its source spells it, such as `stats::log()::lines`.
inline std::string Demangled(const std::string& symbol) {
  char* text = StartsWith(symbol, "_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = text ? text : symbol;
  std::free(text);
  for (size_t tag; (tag = name.find("[abi:")) != std::string::npos;) name.erase(tag, name.find(']', tag) + 1 - tag);
  return name;
}

// A variable's guard, `_ZGV...`, and a reference's temporaries, `_ZGR..._`, share its fate.
inline std::string VariableOf(std::string symbol) {
  if (StartsWith(symbol, "_ZGV")) symbol.erase(2, 2);
  if (!StartsWith(symbol, "_ZGR")) return Demangled(symbol);
  symbol.erase(2, 2);
  while (symbol.size() > 2 && Demangled(symbol) == symbol) symbol.pop_back();  // The temporary's number.
  return Demangled(symbol);
}

// C++ that makes a compiler emit a variable. A function's static comes with the function.
inline std::string UseOf(const std::string& variable, size_t number) {
  const std::string name = "bzconf_use_" + std::to_string(number);
  const size_t close = variable.rfind(')');
  const bool is_in_function = close != std::string::npos && variable.find('>', close) == std::string::npos;
  if (!is_in_function) {
    return "const volatile void* " + name + "() { return __builtin_addressof(" + variable + "); }\n";
  }
  size_t open = close;
  for (int depth = 1; depth && open;) {
    --open;
    depth += (variable[open] == ')') - (variable[open] == '(');
  }
  const std::string parameters = variable.substr(open, variable.rfind("::") - open);  // With any `const`.
  const std::string overload = " __attribute__((used)) static void " + name + "_keep(R (";
  const std::string body = ") { __asm__ volatile(\"\" : : \"r\"(&function) : \"memory\"); }\n";
  std::string text = "template <class R, class C>" + overload + "C::*function)" + parameters + body;
  if (parameters.back() == ')') text += "template <class R>" + overload + "*function)" + parameters + body;
  return text + "void " + name + "() { " + name + "_keep(&" + variable.substr(0, open) + "); }\n";
}

class Sharing {
 public:
  // `variants` starts with the build's own level.
  Sharing(std::deque<Variant>& variants, const Attributes& attributes, const Compiler& compiler)
      : variants_(variants), own_(variants[0]), attributes_(attributes), compiler_(compiler) {}

  Shared Choose() {
    FindVariables();
    CompileWhatOwnLevelLeavesUnused();
    for (auto& item : variables_) Compare(item.first, item.second);
    SpreadPrivacy();
    Shared shared;
    for (const auto& item : variables_) {
      Report(item.first, item.second);
      if (item.second.is_private) continue;
      if (attributes_.has_lto) CheckIsAlwaysInitialised(item.first, item.second);
      for (const Variant& variant : variants_) {  // The lowest level that has a symbol defines it.
        for (const std::string& symbol : item.second.symbols) {
          if (variant.definitions.count(symbol)) shared.emplace(symbol, variant.definitions.at(symbol).symbol);
        }
      }
    }
    for (const auto& item : shared) MakeAddressesSafe(item.first, shared);
    return shared;
  }

 private:
  struct Variable {
    Names symbols;
    std::string guard;  // If code initialises it.
    bool is_writable = false;
    bool is_private = false;
    std::string why_private;  // Empty if the user need not hear of it.
    std::string doubt;        // Why it cannot be told whether its first value depends on the level.
    Names uses;               // The symbols from which its first value is made.
  };

  std::deque<Variant>& variants_;
  Variant& own_;
  const Attributes& attributes_;
  const Compiler& compiler_;
  std::map<std::string, Variable> variables_;
  // The build's own level as the rest of the program may have it: `own_`, and what that leaves unused.
  Variant program_;
  std::deque<Object> probes_;
  std::map<const Object*, size_t> probed_units_;
  std::map<size_t, std::string> added_uses_;  // By unit.
  std::map<std::pair<const Unit*, const Unit*>, Assembly> assemblies_;

  static bool IsOfAHeader(const std::string& symbol, const Definition& definition) {
    const bool is_of_compiler = StartsWith(symbol, "_ZT") || StartsWith(symbol, "DW.ref.") || StartsWith(symbol, "__prof");
    return definition.symbol->section && !definition.section().IsCode() && IsRepeatable(definition) && !is_of_compiler;
  }

  void FindVariables() {
    Names of_sources;
    for (const Variant& variant : variants_) {
      for (const auto& item : variant.definitions) {
        if (!IsRepeatable(item.second)) of_sources.insert(VariableOf(item.first));
        if (!IsOfAHeader(item.first, item.second)) continue;
        Variable& variable = variables_[VariableOf(item.first)];
        variable.symbols.insert(item.first);
        if (item.second.section().IsMutable()) variable.is_writable = true;
        if (StartsWith(item.first, "_ZGV")) variable.guard = item.first;
      }
    }
    for (auto& item : variables_) {
      item.second.is_private = of_sources.count(item.first) || attributes_.private_variables.count(item.first);
    }
    for (const Names* names : {&attributes_.shared_variables, &attributes_.private_variables}) {
      for (const std::string& name : *names) {
        if (!variables_.count(name)) Note("`" + name + "` is listed, but this build uses no such variable of a header");
      }
    }
  }

  // A definition of any of the variable's symbols.
  static const Definition* Find(const Variant& variant, const Variable& variable) {
    for (const std::string& symbol : variable.symbols) {
      if (variant.definitions.count(symbol)) return &variant.definitions.at(symbol);
    }
    return nullptr;
  }

  // The lowest variant that has a variable.
  const Variant& LowestUser(const Variable& variable) const {
    auto user = variants_.begin();
    while (!Find(*user, variable)) ++user;
    return *user;
  }

  // An object holds only the variables that its code uses. For one that only higher levels use,
  // its source is compiled at the build's own level with a use added.
  void CompileWhatOwnLevelLeavesUnused() {
    program_.level = own_.level;
    program_.definitions = own_.definitions;
    std::map<size_t, std::vector<std::string>> names_by_unit;
    for (auto& item : variables_) {
      Variable& variable = item.second;
      const bool may_be_shared = variable.is_writable || attributes_.shared_variables.count(item.first);
      if (!may_be_shared || variable.is_private || Find(own_, variable)) continue;
      const Variant& user = LowestUser(variable);
      const size_t unit = UnitOf(user, *Find(user, variable));
      if (own_.units[unit].source.empty()) {
        variable.doubt = "only " + user.level + " uses it, in a folder of generated sources";
      } else {
        names_by_unit[unit].push_back(item.first);
      }
    }
    for (const auto& item : names_by_unit) CompileWithUses(item.first, item.second);
  }

  // The uses that compile at the build's own level. Where one does not, that level has no such
  // variable, unless the use is at fault: no C++ can name a lambda's static, for one.
  std::string UsesThatCompile(size_t index, const std::string& source, const std::vector<std::string>& names) {
    std::string uses;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string use = UseOf(names[i], i);
      Variable& variable = variables_.at(names[i]);
      const Variant& user = LowestUser(variable);
      if (compiler_.Compiles(own_.units[index], source + use)) {
        uses += use;
      } else if (!compiler_.Compiles(user.units[index], compiler_.Preprocessed(user.units[index]) + use)) {
        variable.doubt = "only " + user.level + " uses it, and it has no name by which to compile it for " + own_.level;
      }
    }
    return uses;
  }

  void CompileWithUses(size_t index, const std::vector<std::string>& names) {
    const Unit& unit = own_.units[index];
    const std::string source = compiler_.Preprocessed(unit);
    std::string& added = added_uses_[index];
    for (size_t i = 0; i < names.size(); ++i) added += UseOf(names[i], i);
    if (!compiler_.Compiles(unit, source + added)) {
      added = UsesThatCompile(index, source, names);
      if (added.empty()) return;
      if (!compiler_.Compiles(unit, source + added)) Fail("cannot compile " + unit.source + " again", "report this to bzconf");
    }
    probes_.emplace_back(compiler_.Output());
    probed_units_[&probes_.back()] = index;
    for (const Symbol& symbol : probes_.back().symbols) {
      if (symbol.IsLocal() || !symbol.IsDefined()) continue;
      program_.definitions.emplace(symbol.name, Definition{&probes_.back(), &symbol});
    }
  }

  static void MakePrivate(Variable& variable, const std::string& why) {
    if (variable.is_private) return;
    variable.is_private = true;
    variable.why_private = why;
  }

  void Compare(const std::string& name, Variable& variable) {
    const bool is_listed = attributes_.shared_variables.count(name) != 0;
    if (!variable.is_writable && !is_listed && !Find(program_, variable)) MakePrivate(variable, "");
    const Variant* lowest = Find(program_, variable) ? &program_ : nullptr;
    for (const Variant& variant : variants_) {
      if (variable.is_private || !Find(variant, variable)) continue;
      if (!lowest) lowest = &variant;
      CompareFirstValues(variable, *lowest, variant, is_listed);
      const bool both_initialise = lowest == &program_ && !variant.is_own_level && !variable.guard.empty();
      if (both_initialise && !variable.is_private && !is_listed) CompareInitialisers(variable, variant);
    }
  }

  void CompareFirstValues(Variable& variable, const Variant& lowest, const Variant& variant, bool is_listed) {
    const std::string differs = "its size, alignment or first value differs between " + lowest.level + " and " + variant.level;
    if (lowest.definitions.count(variable.guard) != variant.definitions.count(variable.guard)) {
      MakePrivate(variable, differs);
    }
    for (const std::string& symbol : variable.symbols) {
      if (!lowest.definitions.count(symbol) || !variant.definitions.count(symbol)) continue;
      const FirstValue low(lowest, lowest.definitions.at(symbol)), high(variant, variant.definitions.at(symbol));
      variable.uses.insert(low.names.begin(), low.names.end());
      if (low.text != high.text) MakePrivate(variable, differs);
      if (low.is_plain_data) continue;
      // A constant, such as a table of functions, must lead to the variant's own code. And where
      // the build's own level has no such variable, nothing outside the variants can share it.
      if ((!variable.is_writable && !is_listed) || (&lowest != &program_ && variable.doubt.empty())) {
        MakePrivate(variable, "");
      }
    }
  }

  // The assembly of a unit's source, in the instructions of `target`'s level.
  const Assembly& AssemblyOf(const Unit& unit, const std::string& extra, const Unit& target) {
    const auto key = std::make_pair(&unit, &target);
    if (!assemblies_.count(key)) assemblies_.emplace(key, Assembly(compiler_.Assembly(unit, extra, target)));
    return assemblies_.at(key);
  }

  void CompareInitialisers(Variable& variable, const Variant& variant) {
    const Definition& own = program_.definitions.at(variable.guard);
    const size_t index = probed_units_.count(own.object) ? probed_units_.at(own.object) : UnitOf(own_, own);
    const Unit& low_unit = own_.units[index];
    const Unit& high_unit = variant.units[UnitOf(variant, variant.definitions.at(variable.guard))];
    if (low_unit.is_prebuilt || high_unit.is_prebuilt) return;
    if (low_unit.source.empty() || high_unit.source.empty()) {
      variable.doubt = "its initialiser is compiled in a folder of generated sources";
      return;
    }
    const Initialiser low(AssemblyOf(low_unit, added_uses_[index], high_unit), variable.guard, attributes_.functions);
    const Initialiser high(AssemblyOf(high_unit, "", high_unit), variable.guard, attributes_.functions);
    const std::string levels = own_.level + " and " + variant.level;
    variable.uses.insert(low.names.begin(), low.names.end());
    if (low.code.empty() || high.code.empty()) {
      variable.doubt = "its initialiser cannot be compared between " + levels;
    } else if (low.code != high.code) {
      variable.doubt = "its initialiser runs different code for " + levels;
    } else if (low.values != high.values) {
      MakePrivate(variable, "its first value differs between " + levels);
    } else if (low.surroundings != high.surroundings) {
      variable.doubt = "its initialiser may use code that differs between " + levels;
    }
  }

  // A variable depends on the level if it is made from one that does. If it is made from what the
  // sources alone can link to, nothing else can share it.
  void SpreadPrivacy() {
    for (bool has_spread = true; has_spread;) {
      has_spread = false;
      for (auto& item : variables_) {
        Variable& variable = item.second;
        for (auto use = variable.uses.begin(); use != variable.uses.end() && !variable.is_private; ++use) {
          const auto definition = own_.definitions.find(*use);
          const auto other = variables_.find(VariableOf(*use));
          if (definition != own_.definitions.end() && !IsRepeatable(definition->second)) {
            if (!attributes_.functions.count(*use)) MakePrivate(variable, "");
          } else if (other != variables_.end() && other->second.is_private && other->second.is_writable &&
                     !attributes_.shared_variables.count(item.first)) {
            MakePrivate(variable, "its first value is made from `" + other->first + "`, which is not shared");
          }
          has_spread = has_spread || variable.is_private;
        }
      }
    }
  }

  void Report(const std::string& name, const Variable& variable) const {
    const bool is_listed = attributes_.shared_variables.count(name) != 0;
    const std::string quoted = "\"" + name + "\"";
    if (is_listed && attributes_.private_variables.count(name)) {
      Refuse(quoted + " is in both `shared_variables` and `private_variables`", "remove it from one");
    } else if (is_listed && !variable.why_private.empty()) {
      Refuse("`" + name + "` cannot be shared: " + variable.why_private,
             "define it alike for every level, or remove it from `shared_variables`");
    } else if (variable.is_writable && !variable.why_private.empty()) {
      Note("each variant has its own `" + name + "`, since " + variable.why_private + ". If that is meant, add " +
           quoted + " to `private_variables`");
    } else if (!is_listed && !variable.is_private && !variable.doubt.empty()) {
      Refuse("cannot tell whether `" + name + "` depends on the level: " + variable.doubt,
             "add " + quoted + " to `shared_variables` if every level gives it the same value, or else to `private_variables`");
    }
  }

  // Where the linker takes the library's definition, clang's LTO drops the program's own start-up
  // code for it. The chosen variant must then have that code.
  void CheckIsAlwaysInitialised(const std::string& name, const Variable& variable) const {
    const Definition& definition = *Find(LowestUser(variable), variable);
    const bool is_in_function = StartsWith(variable.guard, "_ZGVZ");
    if (variable.guard.empty() || is_in_function || !definition.object->IsByClang()) return;
    if (!Find(program_, variable)) return;  // The rest of the program cannot have it.
    for (const Variant& variant : variants_) {
      if (Find(variant, variable)) continue;
      return Refuse("`" + name + "` cannot be shared under clang's LTO: " + variant.level +
                        " does not use it, and so would leave it uninitialised",
                    "use it at every level, or add \"" + name + "\" to `private_variables`");
    }
  }

  void MakeAddressesSafe(const std::string& symbol, const Shared& shared) {
    const std::string name = VariableOf(symbol);
    const std::string cause = "`" + name + "` cannot be shared: it starts with an address in one variant, and ";
    const std::string fix = "define it in a library in `deps`, or add \"" + name + "\" to `private_variables`";
    if (!own_.definitions.count(symbol)) {
      auto lowest = variants_.begin();
      while (!lowest->definitions.count(symbol)) ++lowest;
      const Definition& variable = lowest->definitions.at(symbol);
      bool is_safe = AddressesToRedirect(*lowest, variable, shared).empty();
      for (const Definition& reached : Reached(*lowest, *variable.object, variable.section())) {
        is_safe = is_safe && !reached.section().IsCode();
      }
      if (!is_safe) Refuse(cause + own_.level + " does not use it", "use it at every level, " + fix);
      return;
    }
    const Definition& variable = own_.definitions.at(symbol);
    for (const Elf64_Rela& relocation : AddressesToRedirect(own_, variable, shared)) {
      for (Variant& variant : variants_) {
        if (variant.is_own_level) continue;
        if (!variant.definitions.count(symbol)) return Refuse(cause + variant.level + " does not use it", "use it at every level, " + fix);
        if (variable.symbol->Type() == STT_TLS) return Refuse(cause + "is thread-local", fix);
        if (!variable.section().IsMutable()) return Refuse(cause + "is a constant", fix);
        AddRedirect(own_, variant, symbol, relocation);
      }
    }
  }
};
