#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "base/support/shell_words.hpp"
#include "base/support/terminal.hpp"
#include "build/builder/profile.hpp"
#include "build/builder/variables.hpp"
#include "build/shim/compiler_name.hpp"
#include "study/search/tuning.hpp"

// The script works in a new folder, $top. It needs nothing of flagcost but the files that the
// workload itself uses.
namespace flagcost::study {
namespace {

std::string in_shell(const std::string& script) {
  return "sh -ec " + quote_word(trim(script));
}

std::string set_variables(const Workload& workload) {
  std::error_code gone;
  std::string text =
      fs::is_directory(workload.source.path, gone)
          ? fmt::format("[ -n \"$SOURCE\" ] || SOURCE={}\n",
                        quote_word(fs::weakly_canonical(workload.source.path).string()))
          : ": \"${SOURCE:?set it to the folder with the source}\"\n";
  text +=
      fmt::format(R"sh(top=$(mktemp -d)
export BUILD="$top/build" INPUT="$top/input" SCRATCH="$top/scratch" JOBS="$(nproc)" LC_ALL=C
export RECIPE_FOLDER={} TESTS=no FLAGCOST_PATCHED=no CPUS={} WITH={} CCACHE_DISABLE=1
unset {}
)sh",
                  quote_word(workload.run.recipe_folder.string()),
                  workload.run.cpus == 0 ? "\"$JOBS\"" : std::to_string(workload.run.cpus),
                  quote_word(join(names_of(filtered(workload.metrics, &Metric::on_request)), " ")),
                  join(build::ignored_variables(), " "));
  if (workload.is_sliced()) {
    text += fmt::format("export CPATH={}\"${{CPATH:+:$CPATH}}\" # for flagcost.h\n",
                        quote_word((data_folder() / "include").string()));
  }
  for (const auto& [name, values] : workload.parameters) {
    text += fmt::format("export {}={}\n", name, quote_word(values.front()));
  }
  return text;
}

std::string write_compilers(const Variant& variant, const build::Toolchain::Identity& tools) {
  const bool is_clang = tools.dialect.family == "clang";
  Strings compile = transformed(variant.flags.compile, [&](const std::string& flag) {
    return flag == build::profile_flag && !variant.training.empty() ? "\"$PROFILE_FLAG\""
                                                                    : quote_word(flag);
  });
  append(compile, is_clang ? Strings{"-Qunused-arguments"} : Strings());
  Strings link = transformed(variant.flags.link, quote_word);
  const std::string c_compiler = quote_word(tools.tools.compiler_path.string());
  std::string text = "\n# These compilers add the flags, whatever the build does with CFLAGS.\n"
                     "mkdir \"$top/bin\"\n";
  for (const auto& [name, program] : tools.llvm_tools) {
    text += fmt::format("ln -s {} \"$top/bin/{}\"\n", quote_word(program.string()), name);
  }
  for (const LinkSource& source : variant.flags.link_sources) {
    link.push_back(fmt::format("\"$BUILD/../bin/{}.o\"", link.size()));
    text += fmt::format(
        "{} -c -O2 -fPIC -fvisibility=hidden -Wa,--noexecstack {} -o \"$top/bin/{}.o\"\n",
        c_compiler, quote_word(source.path.string()), link.size() - 1);
  }
  // The flags for executables would break a shared library.
  const Strings for_executables{"-fPIE", "-fpie",   "-fno-PIE",   "-fno-pie",
                                "-pie",  "-no-pie", "-static-pie"};
  const auto add = [&](const Strings& flags) {
    const Strings for_library = without(flags, for_executables);
    if (flags.empty()) {
      return std::string("# A link needs no more flags.");
    }
    return for_library == flags ? "set -- \"$@\" " + join(flags, " ")
                                : fmt::format(R"sh(case " $* " in
  *" -fPIC "* | *" -fpic "* | *" -shared "*) set -- "$@" {} ;;
  *) set -- "$@" {} ;;
esac)sh",
                                              join(for_library, " "), join(flags, " "));
  };
  const std::string wrapper = fmt::format(
      R"sh(#!/bin/sh
case ${{0##*/}} in *++*) compiler={} ;; *) compiler={} ;; esac
case " $* " in *" --version "* | " -v " | *" -dump"* | *" -print-"*) exec "$compiler" "$@" ;; esac
: >"$BUILD/../compiled"
{}
case " $* " in *" -c "* | *" -E "* | *" -S "*) exec "$compiler" "$@" ;; esac
{}
exec "$compiler" "$@")sh",
      quote_word(tools.cxx_compiler.string()), c_compiler, add(compile), add(link));
  return text + fmt::format(R"sh(printf '%s\n' {} >"$top/compiler"
chmod +x "$top/compiler"
for name in {}; do ln -s ../compiler "$top/bin/$name"; done
)sh",
                            quote_word(wrapper),
                            quote_words(shim::stand_in_names(environment_variable("PATH"))));
}

// Compiled files that came with the source are made old, or make would keep them.
std::string define_build(const Workload& workload, const recipe::Dialect& dialect) {
  const std::string copy = workload.build.copy_to.empty()
                               ? "\"$BUILD\""
                               : "\"$BUILD\"/" + quote_word(workload.build.copy_to.string());
  return fmt::format(R"sh(
build() (
  rm -rf "$BUILD"
  mkdir -p {0}
  cp -a "$SOURCE/." {0}
  cd "$BUILD"
  grep -rlZ -e "^$(printf '\177')ELF" -e '^!<arch>$' . | xargs -0r touch -d @1
  PATH="$top/bin:$PATH" {1} {2}
  rm "$top/compiled" || {{ echo 'The build did not call the compilers that add the flags.'; exit 1; }}
)

)sh",
                     copy, dialect.family == "clang" ? "CC=clang CXX=clang++" : "CC=gcc CXX=g++",
                     in_shell(workload.build.script + "\n" + workload.build.unwatched));
}

std::string train(const Workload& workload, const std::string& script) {
  const RunSteps& run = workload.run;
  std::string text = "mkdir \"$INPUT\" \"$SCRATCH\"\n";
  if (!run.input.empty()) {
    text += fmt::format("(cd \"$INPUT\" && BASELINE=$BUILD {})\n", in_shell(run.input));
  }
  text += fmt::format("rm -rf \"$top/profile\"\n(\n  cd \"${}\"\n",
                      run.in_build_folder ? "BUILD" : "SCRATCH");
  if (!workload.build.installed_in.empty()) {
    text += fmt::format(R"sh(  root="$BUILD"/{}
  export PATH="$(find "$root" -type d -name '*bin' -printf %p:)$root:$PATH"
  export LD_LIBRARY_PATH="$(find "$root" -name 'lib*.so*' -printf %h:)$root"
)sh",
                        quote_word(workload.build.installed_in.string()));
  }
  text += run.setup.empty() ? "" : fmt::format("  {}\n", in_shell(run.setup));
  if (!run.server.start.empty()) {
    text += fmt::format(R"sh(  setsid {} &
  trap "kill -TERM -$!; wait" EXIT
  until {}; do kill -0 $!; sleep 0.1; done
)sh",
                        in_shell(run.server.start), in_shell(run.server.ready));
  }
  return text + fmt::format("  {}\n)\n", in_shell(script));
}

} // namespace

std::string steps_to_build(const Workload& workload, const Variant& variant,
                           const build::Toolchain& toolchain) {
  std::string text = fmt::format(R"sh(#!/bin/sh
# Builds {} as {} in a new folder, and prints that folder's path.
# $SOURCE is to hold: {}
set -e
exec 3>&1 >&2
)sh",
                                 printable(workload.name), printable(variant.name),
                                 printable(workload.provenance.source));
  text += set_variables(workload) + write_compilers(variant, toolchain.identity()) +
          define_build(workload, toolchain.identity().dialect);
  if (!variant.training.empty()) {
    text += "# Both builds must be made in the same folder, or the profile would not fit.\n"
            "export PROFILE_FLAG=\"-fprofile-generate=$top/profile\"\nbuild\n";
    text += train(workload, variant.training);
    if (const Strings merge = build::merge_command(toolchain, "profile"); !merge.empty()) {
      text += fmt::format("(cd \"$top\" && {})\n", quote_words(merge));
    }
    text += "export PROFILE_FLAG=\"-fprofile-use=$top/profile\"\n";
  }
  return text + "build\nprintf '%s\\n' \"$BUILD\" >&3\n";
}

} // namespace flagcost::study
