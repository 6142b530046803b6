#include "build/builder/relink.hpp"

#include "base/support/hash.hpp"

namespace flagcost::build {

Relinker::Relinker(const fs::path& program, const fs::path& build_folder, fs::path temporary_folder)
    : _permissions(fs::status(program).permissions()),
      _temporary_folder(std::move(temporary_folder)) {
  const MappedFile file(program);
  const std::string fingerprint = shim::fingerprint_of(file.content());
  const auto link =
      fingerprint.empty() ? std::nullopt : shim::find_link(build_folder / "shim", fingerprint);
  if (!link) {
    fail("the build did not link it through the compiler and its usual linker, or changed it "
         "afterwards");
  }
  _link = *link;
  _requests = shim::loader_requests_of(file.content());
  const auto sections = shim::sections_of(file.content());
  const char* end = sections.back().header_at + sizeof(Elf64_Shdr);
  for (const shim::ElfSection& section : sections) {
    end = section.content.empty() ? end : std::max(end, std::to_address(section.content.end()));
  }
  // patchelf pads a file with zeros.
  if (std::string_view(end, std::to_address(file.content().end())).find_first_not_of('\0') !=
      std::string_view::npos) {
    fail("the build has appended data to it");
  }
  _is_stripped = !find_by(sections, ".symtab", &shim::ElfSection::name);
  _layouts = build_folder / "layouts" / sha256(file.content());
}

Strings Relinker::arguments_with(Padding& padding, const fs::path& folder) const {
  Strings words{padding.lead()};
  for (const auto& [text, option, file, copy] : _link.arguments) {
    const FileKind kind = copy.empty() ? FileKind::other : kind_of_file(copy);
    if (text == "-rpath" || text == "--rpath" || text.starts_with("-rpath=") ||
        text.starts_with("--rpath=")) {
      words.push_back(replace_all(text.substr(0, text.find('=')), "rpath", "rpath-link") +
                      text.substr(std::min(text.find('='), text.size())));
    } else if (copy.empty() || (kind == FileKind::program && fs::exists(file))) {
      words.push_back(text); // the name of a shared library may end up in the program
    } else if (kind == FileKind::program) {
      std::error_code named_before;
      fs::create_symlink(copy, folder / file.filename(), named_before);
      append(words, {"-L" + folder.string(), "-l:" + file.filename().string()});
    } else {
      words.push_back(option + (kind == FileKind::object ? padding.add(copy) : copy).string());
    }
  }
  // The libraries of its libraries were found the first time, perhaps through a variable. Debug
  // information is never loaded, and would take most of the time.
  append(words, {"--allow-shlib-undefined", _is_stripped ? "-s" : "-S"});
  if (!_requests.interpreter.empty()) {
    append(words, {"-dynamic-linker", _requests.interpreter});
  }
  for (const auto& [tag, name] : _requests.names) {
    if (tag == DT_RPATH || tag == DT_RUNPATH) {
      append(words,
             {"-rpath", name, tag == DT_RPATH ? "--disable-new-dtags" : "--enable-new-dtags"});
    }
  }
  return words;
}

void Relinker::make_layouts(unsigned count) {
  const auto missing = filtered(std::views::iota(1U, count + 1),
                                [&](unsigned layout) { return !fs::exists(file_of(layout)); });
  if (missing.empty()) {
    return;
  }
  const TemporaryFolder work(_temporary_folder);
  const TemporaryFolder unfinished(_layouts);
  const fs::path output = unfinished / "program";
  Padding padding(work.path());
  Strings words = arguments_with(padding, work.path());
  append(words, {"-o", output});
  write_file(work / "arguments", shim::join_response(words));
  for (const unsigned layout : missing) {
    padding.arrange(layout);
    const Captured result =
        capture({.arguments = {_link.linker, "@" + (work / "arguments").string()},
                 .folder = fs::exists(_link.directory) ? _link.directory : work.path(),
                 .environment = {{"LD_RUN_PATH", std::nullopt}}});
    if (!result.ok()) {
      require_room(_layouts);
      fail("it cannot be linked with gaps: {}", error_excerpt(result.err));
    }
    if (shim::loader_requests_of(MappedFile(output).content()) != _requests) {
      fail("the build changed which libraries it asks for, after linking it");
    }
    fs::permissions(output, _permissions);
    fs::rename(output, file_of(layout));
  }
}

} // namespace flagcost::build
