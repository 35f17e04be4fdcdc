// A compiler's assembly for x86-64 or AArch64, split into its functions and its data.

#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "dispatch_elf.h"

// An instruction, a directive or a label.
struct Line {
  std::string text;
  std::vector<std::string> words;  // Its names and numbers.

  explicit Line(const std::string& line) : text(line) {
    std::string word;
    for (unsigned char letter : line + " ") {
      const bool is_sign = letter == '-' && word.empty();
      const bool is_inner_dollar = letter == '$' && !word.empty();
      if (std::isalnum(letter) || letter > 127 || letter == '_' || letter == '.' || letter == '%' || is_sign ||
          is_inner_dollar) {
        word += letter;
      } else if (!word.empty()) {
        words.push_back(word);
        word.clear();
      }
    }
  }

  bool IsLabel() const { return words.size() == 1 && text == words[0] + ":"; }
  bool AlwaysLeaves() const { return words[0] == "jmp" || words[0] == "b" || StartsWith(words[0], "ret"); }
  bool IsSwitch() const { return words[0] == "br" || (text.find("jmp") != text.npos && text.find('*') != text.npos); }
  bool CallsPointer() const { return words[0] == "blr" || (StartsWith(words[0], "call") && text.find('*') != text.npos); }
  bool HasGuard() const { return text.find("_ZGV") != text.npos; }
  bool Has(const std::string& word) const { return std::find(words.begin(), words.end(), word) != words.end(); }
};

using Lines = std::vector<Line>;

struct Assembly {
  std::map<std::string, Lines> functions, data;
  std::map<std::string, std::string> aliases;
  std::set<std::string> own_variables;  // They can be written, and no other source defines them.

  explicit Assembly(const std::string& text) {
    const std::set<std::string> values = {".ascii", ".asciz", ".base64", ".byte", ".hword", ".long", ".quad",
                                          ".short", ".string", ".value", ".word", ".xword", ".zero"};
    std::istringstream lines(text);
    std::string function, variable;
    std::set<std::string> weak;
    bool is_code = true, is_writable = false;
    for (std::string raw; std::getline(lines, raw);) {
      const Line line(raw);
      if (line.words.empty() || raw[0] == '#' || raw[0] == '/') continue;
      const std::string& first = line.words[0];
      if (first == ".section" || first == ".text" || first == ".data" || first == ".bss") {
        is_code = first == ".text" || raw.find("\"ax") != std::string::npos ||
                  (first == ".section" && StartsWith(line.words.at(1), ".text"));
        is_writable = raw.find(".bss") != std::string::npos || raw.find(".data") != std::string::npos;
        variable.clear();
      } else if (first == ".weak") {
        weak.insert(line.words.back());
      } else if (first == ".local") {
        own_variables.insert(line.words.back());
      } else if (first == ".set" || StartsWith(raw, first + " = ")) {
        aliases[line.words.at(first == ".set" ? 1 : 0)] = line.words.back();
      } else if (!is_code) {
        if (line.IsLabel()) StartBlock(data, variable, first);
        if (line.IsLabel() && is_writable && !weak.count(first) && first[0] != '.') own_variables.insert(first);
        if (values.count(first) && !variable.empty()) data[variable].push_back(line);
      } else if (line.IsLabel() && (!StartsWith(first, ".L") || first.find("$local") != std::string::npos)) {
        StartBlock(functions, function, first);
      } else if (line.IsLabel() || first[0] != '.') {
        functions[function].push_back(line);
      }
    }
  }

  std::string Resolve(std::string name) const {
    while (aliases.count(name)) name = aliases.at(name);
    return name;
  }

 private:
  // clang follows a name with a second label, `.LNAME$local`, for the same place.
  void StartBlock(std::map<std::string, Lines>& blocks, std::string& current, const std::string& label) {
    if (label == ".L" + current + "$local") {
      aliases[label] = current;
    } else {
      blocks[current = label];
    }
  }
};
