#include "binary/line_table.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include <map>

namespace flagcost::binary {

struct LineTable::Dwarf {
  std::vector<fs::path> roots;
  llvm::object::OwningBinary<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> context;
  std::map<std::uint64_t, SourceLocation> known;
  std::map<std::pair<std::string, std::string>, fs::path> paths;

  // "./a.c" may be below the compiler's folder, or be a whole path whose root became ".".
  const fs::path& resolve(const std::string& folder, const std::string& name) {
    const auto [entry, is_new] = paths.try_emplace({folder, name}, name);
    for (std::size_t attempt = 0; is_new && attempt < 2 * roots.size(); ++attempt) {
      const bool in_folder = (attempt % 2 == 0) != name.starts_with("./");
      std::error_code absent;
      const fs::path path =
          fs::canonical(roots[attempt / 2] / (in_folder ? folder : "") / name, absent);
      if (!absent) {
        return entry->second = path;
      }
    }
    return entry->second;
  }
};

LineTable::LineTable(const fs::path& program, std::vector<fs::path> roots)
    : _dwarf(std::make_unique<Dwarf>()) {
  _dwarf->roots = std::move(roots);
  auto file = llvm::object::ObjectFile::createObjectFile(program.string());
  if (!file) {
    llvm::consumeError(file.takeError());
    return;
  }
  _dwarf->file = std::move(*file);
  _dwarf->context = llvm::DWARFContext::create(*_dwarf->file.getBinary(),
                                               llvm::DWARFContext::ProcessDebugRelocations::Process,
                                               nullptr, "", llvm::consumeError, llvm::consumeError);
}

LineTable::~LineTable() = default;

const SourceLocation& LineTable::find(std::uint64_t address) {
  const auto [entry, is_new] = _dwarf->known.try_emplace(address);
  llvm::DWARFCompileUnit* unit =
      is_new && _dwarf->context ? _dwarf->context->getCompileUnitForCodeAddress(address) : nullptr;
  if (!unit) {
    return entry->second;
  }
  const auto text = [](const char* characters) {
    return std::string(characters ? characters : "");
  };
  const std::string folder = text(unit->getCompilationDir());
  entry->second.unit = _dwarf->resolve(folder, text(unit->getUnitDIE().getShortName()));
  const llvm::DIInliningInfo frames = _dwarf->context->getInliningInfoForAddress(
      {address, llvm::object::SectionedAddress::UndefSection},
      {llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, llvm::DINameKind::None});
  for (std::uint32_t i = 0; i < frames.getNumberOfFrames(); ++i) {
    if (const llvm::DILineInfo& frame = frames.getFrame(i);
        frame.FileName != llvm::DILineInfo::BadString) {
      entry->second.frames.push_back(
          {_dwarf->resolve(folder, frame.FileName), frame.Line, frame.Column});
    }
  }
  return entry->second;
}

} // namespace flagcost::binary
