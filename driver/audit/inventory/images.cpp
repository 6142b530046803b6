#include "audit/inventory/images.hpp"

#include "base/support/text.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace flagcost::inventory {
namespace {

using Json = nlohmann::json;

// Reads the manifests in one folder of a tree. Anything that is not as the formats say is left out.
class ManifestReader {
public:
  ManifestReader(const FileTree& tree, std::string folder)
      : _tree(tree), _folder(std::move(folder)) {}

  // Docker writes both formats since version 25, and then only the index lists every platform.
  std::vector<ContainerImage> read() {
    std::vector<ContainerImage> images;
    if (_tree.entries.contains(_folder + "oci-layout")) {
      images = read_index();
    }
    return images.empty() ? read_dockers_list() : images;
  }

private:
  Json document(const std::string& name) const {
    constexpr std::size_t largest_document = std::size_t{4} << 20U;
    const auto place = _tree.resolve(_folder + name);
    const auto text =
        place ? try_read_file(*_tree.entries.at(*place).stored, largest_document) : std::nullopt;
    return Json::parse(text.value_or(""), nullptr, false);
  }

  static const Json& field(const Json& object, const char* key) {
    static const Json none;
    return object.is_object() && object.contains(key) ? object[key] : none;
  }

  static std::string text_of(const Json& value) {
    return value.is_string() ? value.get<std::string>() : "";
  }

  static std::string blob_of(const Json& descriptor) {
    return "blobs/" + replace_all(text_of(field(descriptor, "digest")), ":", "/");
  }

  static std::string digest_of(const fs::path& blob) {
    const std::string kind = blob.parent_path().filename();
    return blob.empty() ? "" : (kind.empty() ? "sha256" : kind) + ":" + blob.stem().string();
  }

  // Docker gives the whole name, and the standard's own key only what follows its colon.
  static std::string tag_of(const Json& descriptor) {
    const Json& annotations = field(descriptor, "annotations");
    const std::string whole = text_of(field(annotations, "io.containerd.image.name"));
    return whole.empty() ? text_of(field(annotations, "org.opencontainers.image.ref.name")) : whole;
  }

  static std::string label_of(const Json& descriptor) {
    const Json& platform = field(descriptor, "platform");
    return join(
        distinct(
            {text_of(field(field(descriptor, "annotations"), "org.opencontainers.image.ref.name")),
             text_of(field(platform, "architecture")), text_of(field(platform, "variant"))}),
        "/");
  }

  // An index leads to manifests and to further indexes. It may list platforms that were not saved.
  std::vector<ContainerImage> read_index() const {
    std::vector<ContainerImage> images;
    std::vector<std::array<std::string, 3>> queue{{"index.json", "", ""}}; // with labels and tags
    std::set<std::string> seen;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const auto [name, label, tag] = queue[next];
      const Json json = document(name);
      for (const Json& descriptor : field(json, "manifests")) {
        if (seen.insert(blob_of(descriptor)).second) {
          queue.push_back({blob_of(descriptor), join(distinct({label, label_of(descriptor)}), "/"),
                           tag.empty() ? tag_of(descriptor) : tag});
        }
      }
      ContainerImage image{.label = label, .tag = tag, .digest = digest_of(name)};
      for (const Json& layer : field(json, "layers")) {
        // Signatures and attestations are listed as layers too.
        if (contains(text_of(field(layer, "mediaType")), "tar")) {
          image.layers.push_back({blob_of(layer)});
        }
      }
      if (!image.layers.empty()) {
        images.push_back(image);
      }
    }
    return images;
  }

  std::vector<ContainerImage> read_dockers_list() const {
    std::vector<ContainerImage> images;
    for (const Json& image : document("manifest.json")) {
      const Json& tags = field(image, "RepoTags");
      if (const Json& layers = field(image, "Layers"); !layers.empty()) {
        const std::string tag = tags.empty() ? "" : text_of(tags.front());
        images.push_back(
            {.label = tag, .tag = tag, .digest = digest_of(text_of(field(image, "Config")))});
        images.back().layers =
            transformed(layers, [](const Json& one) { return Layer{text_of(one)}; });
      }
    }
    return images;
  }

  const FileTree& _tree;
  std::string _folder; // empty, or with a slash at its end
};

} // namespace

std::vector<ContainerImage> take_images(FileTree& tree) {
  std::set<std::string> folders;
  for (const auto& [place, entry] : tree.entries) {
    const fs::path path = place;
    if (path.filename() == "manifest.json" || path.filename() == "oci-layout") {
      folders.insert(path.parent_path());
    }
  }
  std::vector<ContainerImage> images;
  Strings taken;
  for (const std::string& place : folders) {
    const std::string folder = place.empty() ? "" : place + "/";
    std::vector<ContainerImage> in_folder = ManifestReader(tree, folder).read();
    std::map<std::string, unsigned> uses; // of each label
    for (ContainerImage& image : in_folder) {
      image.place = place;
      if (in_folder.size() == 1) {
        image.label.clear();
      } else if (const unsigned use = ++uses[image.label]; use > 1 || image.label.empty()) {
        image.label += fmt::format("#{}", use);
      }
      for (Layer& layer : image.layers) {
        if (const auto found = tree.resolve(folder + layer.name)) {
          layer.stored = tree.entries.at(*found).stored;
          taken.push_back(*found);
        }
      }
    }
    append(images, in_folder);
  }
  for (const std::string& place : taken) {
    tree.entries.erase(place);
  }
  return images;
}

} // namespace flagcost::inventory
