#include "measure/breakage/source_tree.hpp"

#include "base/support/held_folder.hpp"

namespace flagcost::breakage {

std::string SourceTree::without_folder(std::string_view text) const {
  const std::string plain = replace_all(text, held_folder::path, tree.string());
  return replace_all(replace_all(plain, (source / "").string(), ""), (tree / "").string(), "");
}

} // namespace flagcost::breakage
