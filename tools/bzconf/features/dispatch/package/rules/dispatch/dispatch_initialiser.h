// The code that gives a variable its first value, in a form that two levels can compare.
//
// It is read from unoptimised assembly. Both levels' sources are compiled for one instruction set,
// so whatever differs comes from the text of the sources.

#pragma once

#include <cctype>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dispatch_assembly.h"

// What runs while a variable's guard is not yet set, with all that it calls and all that it reads.
class Initialiser {
 public:
  std::string code;             // Its instructions, and the names of the functions that they use.
  std::string values;           // Its numbers and data.
  std::set<std::string> names;  // Of all that it uses.
  // The code and the values of what may bear on it: the functions that it may call through a
  // pointer, and the initialisers of the source's own variables that it uses.
  std::string surroundings;

  // An entry point is the same function for every caller, so its code is left out.
  Initialiser(const Assembly& assembly, const std::string& guard, const std::set<std::string>& entry_points)
      : assembly_(assembly), seen_(entry_points) {
    for (const auto& function : assembly.functions) {
      const Lines guarded = GuardedBy(guard, function.second);
      if (guarded.empty()) continue;
      AddCode(guarded);
      surroundings = Initialiser(*this).Surroundings();
      return;
    }
  }

 private:
  const Assembly& assembly_;
  std::set<std::string> seen_;
  bool calls_pointer_ = false;

  // It adds to this object, so it is called on a copy.
  std::string Surroundings() {
    code = values = "";
    std::set<std::string> followed;
    for (size_t before = 0; before != names.size();) {
      before = names.size();
      for (const std::string& name : std::set<std::string>(names)) {
        const bool is_vtable = StartsWith(name, "_ZTV") && assembly_.data.count(name);
        if (is_vtable || assembly_.functions.count(name)) {
          if (calls_pointer_ && followed.insert(name).second) AddPointee(name);
        } else if (assembly_.own_variables.count(name) && followed.insert(name).second) {
          AddStartUpCode(name);
        }
      }
    }
    return code + values;
  }

  // A function whose address is taken, or each function of a vtable.
  void AddPointee(const std::string& name) {
    if (assembly_.functions.count(name)) return AddCall(name);
    for (const Line& line : assembly_.data.at(name)) {
      const std::string entry = assembly_.Resolve(line.words.back());
      if (assembly_.functions.count(entry)) AddCall(entry);
    }
  }

  // clang initialises each variable in a function of its own. gcc has one function for all, from
  // which this takes the stretch between two guarded parts that first names the variable.
  void AddStartUpCode(const std::string& variable) {
    for (const auto& function : assembly_.functions) {
      const std::string& name = function.first;
      if (!StartsWith(name, "__cxx_global_var_init") && name.find("__static_initialization") == name.npos) continue;
      const Lines& lines = function.second;
      Lines unguarded;
      bool is_found = false;
      for (size_t i = 0; i < lines.size() && !(is_found && lines[i].HasGuard()); ++i) {
        if (lines[i].HasGuard()) {
          i = EndOfGuarded(lines, i);
          unguarded.clear();
          continue;
        }
        unguarded.push_back(lines[i]);
        for (const std::string& word : lines[i].words) is_found = is_found || assembly_.Resolve(word) == variable;
      }
      if (is_found) AddCode(unguarded);
    }
  }

  // The place of the label that the first jump after a guard's test leads to.
  size_t EndOfGuarded(const Lines& lines, size_t index) const {
    while (index < lines.size() && !IsJump(lines[index])) ++index;
    const std::string end = index < lines.size() ? lines[index].words.back() + ":" : "";
    while (index < lines.size() && lines[index].text != end) ++index;
    return index;
  }

  // The first jump after the guard is read goes past the initialiser.
  Lines GuardedBy(const std::string& guard, const Lines& function) const {
    size_t test = 0;
    while (test < function.size() && !function[test].Has(guard)) ++test;
    while (test < function.size() && !IsJump(function[test])) ++test;
    if (test == function.size()) return {};
    return Reachable(function, test + 1, function[test].words.back());
  }

  // This leaves out exception handlers, whose form depends on what else the source has compiled.
  Lines Reachable(const Lines& function, size_t start, const std::string& end) const {
    std::map<std::string, size_t> labels;
    for (size_t i = 0; i < function.size(); ++i) {
      if (function[i].IsLabel()) labels[function[i].words[0]] = i;
    }
    std::set<size_t> reached;
    for (std::vector<size_t> next = {start}; !next.empty();) {
      const size_t index = next.back();
      next.pop_back();
      if (index == function.size() || function[index].text == end + ":" || !reached.insert(index).second) continue;
      const Line& line = function[index];
      if (IsJump(line) && labels.count(line.words.back())) next.push_back(labels.at(line.words.back()));
      if (!line.AlwaysLeaves() && !line.Has("__cxa_guard_release")) next.push_back(index + 1);
      if (!line.IsSwitch()) continue;
      for (const auto& label : labels) next.push_back(label.second);
    }
    Lines lines;
    for (size_t index : reached) lines.push_back(function[index]);
    return lines;
  }

  bool IsJump(const Line& line) const { return !line.IsLabel() && IsJumpTarget(line.words.back()); }

  bool IsJumpTarget(const std::string& word) const {
    const std::string name = assembly_.Resolve(word);
    return StartsWith(name, ".L") && !assembly_.data.count(name) && !assembly_.functions.count(name);
  }

  static bool IsNumber(const std::string& word) { return word[0] == '-' || std::isdigit(word[0]); }

  static bool IsRegister(const std::string& word) {
    return word[0] == '%' || word == "sp" || (word.size() <= 3 && std::isdigit(word.back()));
  }

  // Where a temporary lies depends on the rest of its function, which may differ between levels.
  static bool IsStackOffset(const Line& line, size_t index) {
    const std::string& word = line.words[index];
    const std::string& before = line.words[index - 1];
    const std::string after = index + 1 < line.words.size() ? line.words[index + 1] : "";
    const bool is_of_x86 = (after == "%rbp" || after == "%rsp") && line.text.find(word + "(") != std::string::npos;
    return is_of_x86 || before == "sp" || before == "x29";
  }

  void AddCode(const Lines& lines) {
    for (const Line& line : lines) {
      const std::string& operation = line.words[0];
      // Whether these are needed depends on what follows the initialiser.
      if (line.IsLabel() || operation == "nop" || (line.AlwaysLeaves() && IsJump(line))) continue;
      const bool is_call = StartsWith(operation, "call") || operation == "bl" || line.AlwaysLeaves();
      calls_pointer_ = calls_pointer_ || line.CallsPointer();
      // Copies are left out, since their number depends on the registers that are free.
      const bool is_copy = StartsWith(operation, "mov") || StartsWith(operation, "vmov") || operation == "vzeroupper";
      if (!is_copy) code += "\n" + operation;
      for (size_t i = 1; i < line.words.size(); ++i) {
        const std::string word = assembly_.Resolve(line.words[i]);
        if (IsNumber(word)) {
          if (!IsStackOffset(line, i)) values += " " + word;
        } else if (assembly_.data.count(word)) {
          AddData(word);
        } else if (is_call && assembly_.functions.count(word)) {
          AddCall(word);
        } else if (!IsJumpTarget(word) && !IsRegister(word)) {
          code += " " + word;
          names.insert(word);
        }
      }
    }
  }

  void AddCall(const std::string& function) {
    code += " " + function;
    names.insert(function);
    if (seen_.insert(function).second) AddCode(Reachable(assembly_.functions.at(function), 0, ""));
  }

  void AddData(const std::string& name) {
    names.insert(name);
    if (StartsWith(name, "_ZT")) code += " " + name;  // A vtable, or a type's description.
    if (StartsWith(name, "_ZT") || !seen_.insert(name).second) return;
    for (const Line& line : assembly_.data.at(name)) {
      const bool is_address = line.words.size() > 1 && !IsNumber(line.words[1]) && line.text.back() != '"';
      const std::string target = is_address ? assembly_.Resolve(line.words[1]) : "";
      if (assembly_.data.count(target)) {
        AddData(target);
      } else if (!IsJumpTarget(target)) {
        values += line.text;
        if (assembly_.functions.count(target)) names.insert(target);
      }
    }
  }
};
