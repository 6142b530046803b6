#pragma once

#include "audit/inventory/file_tree.hpp"

namespace flagcost::inventory {

struct Layer {
  std::string name; // as the manifest has it
  Stored stored;    // null if it is missing
};

// A container image, as `docker save` writes it or in the OCI layout.
struct ContainerImage {
  std::string place;         // of its folder in the tree
  std::string label;         // tells it from the other images in that folder, if there are any
  std::vector<Layer> layers; // the lowest first
  std::string tag;           // empty if it has none
  std::string digest;        // of its manifest, or in Docker's older format of its configuration
};

// Finds the images in the tree, and removes their layers from it.
std::vector<ContainerImage> take_images(FileTree& tree);

} // namespace flagcost::inventory
