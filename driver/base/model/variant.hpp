#pragma once

#include "base/model/variables.hpp"
#include "base/support/enum_names.hpp"
#include "base/support/files.hpp"

// A variant: a named set of flags, spelled for one compiler, with the mitigations that it promises.
namespace flagcost {

// The tools that build a variant, each described by the first line of its --version.
struct Tools {
  std::string compiler;
  std::string assembler;
  std::string linker;
  fs::path compiler_path;
};

// An assembly or C file, such as a set of thunks, that is linked into every program and library.
struct LinkSource {
  std::string label; // the file's name and the start of its hash
  fs::path path;
  std::string text; // is kept so that the variant can be built again when the file is gone

  bool operator==(const LinkSource& other) const { return label == other.label; }
};

// All that a variant adds to a build. The study's common flags come first.
struct Flags {
  Strings compile; // these are given to the link too
  Strings link;
  std::vector<LinkSource> link_sources;
  Strings rust; // for rustc, whose links get the others too

  bool operator==(const Flags&) const = default;

  Strings link_source_labels() const { return transformed(link_sources, &LinkSource::label); }
  // The flags of the C compiler and of the linker, and the labels of the link sources.
  Strings all() const {
    Strings words = compile;
    append(words, link);
    append(words, link_source_labels());
    return words;
  }
};

// What a variant stands for in an ablation, which measures the parts of a set of flags.
enum class Role : std::uint8_t {
  none,
  set,     // the whole set
  alone,   // one part alone
  without, // the set without one part
  subset,  // the parts that were proposed to fit a budget
};

constexpr auto enum_names(Role /*type*/) {
  return std::array{"none", "set", "alone", "without", "subset"};
}

struct AblationRole {
  Role role = Role::none;
  Strings parts; // the parts that it has; for `without`, the one that it lacks

  bool operator==(const AblationRole&) const = default;
};

struct Variant {
  std::string name;
  std::string description;
  std::string recipe;   // the text that defined it
  std::string baseline; // the variant that it is compared with; a baseline names itself
  Tools tools;
  Flags flags;
  Strings mitigations;    // what the audit must find
  Strings turns_off;      // the mitigations that it takes away from the compiler or the project
  Strings left_out;       // the parts of its set that its compiler lacks, each with the reason
  Strings settings;       // of the running process: those such as "ssbd", and its variables
  std::string prebuilt;   // if it was built elsewhere, the folder that holds the build
  bool requested = false; // the user named it, and did not just get it with a study
  AblationRole ablation;
  Strings rebuild; // the libraries that get its flags too, as --rebuild names them
  // The script whose run gives the profile for -fprofile-use, if flagcost is to gather one.
  std::string training;
  std::string as_protected_as; // an earlier variant, whose audit this one's must not fall below
  std::string patch;           // changes its copy of the source, to exempt some sites
  Strings exempted;            // the mitigations of those sites
  // The parts of a name like `openssf+cet@clang`, for advice that suggests another expression. They
  // are not stored. `set` is empty for NAME=FLAGS, which no expression can refer to.
  std::string set;
  std::string named_compiler;
  Strings not_for_rust; // its parts that change the code of C, but not that of Rust; not stored

  bool is_baseline() const { return name == baseline; }
  bool is_prebuilt() const { return !prebuilt.empty(); }
  Strings names_left_out() const {
    return transformed(left_out,
                       [](const std::string& part) { return part.substr(0, part.find(" (")); });
  }
};

} // namespace flagcost
