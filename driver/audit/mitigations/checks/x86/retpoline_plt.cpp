#include "audit/mitigations/checks/x86/common.hpp"

#include <set>

namespace flagcost::audit::x86::retpoline_plt {

void scan(const Body& body, SiteCounter& sites) {
  for (const Address stub : body.plt_stubs) {
    if (covers(sites.scope, body.function->owner)) {
      sites.deferred.push_back({.address = stub});
    }
  }
}

// The sites are the stubs that code in the scope uses. Start-up code alone keeps a stub or two in
// every file, even under -fno-plt.
void conclude(const FileScan& file, SiteCounter& sites) {
  std::set<Address> stubs;
  for (const Position& position : sites.deferred) {
    stubs.insert(position.address);
  }
  // With fixed addresses, taking an imported function's address gives that of its stub.
  const auto add_if_stub = [&](Address address) {
    const binary::CodeSection* section = file.binary.section_at(address);
    if (section && section->is_plt() && !reader_of(file).plt_stub_at(address).import.empty()) {
      stubs.insert(address);
    }
  };
  for (const Position& taken : file.sites_of("ibt")->deferred) {
    if (covers(sites.scope, taken.function->owner)) {
      add_if_stub(taken.address);
    }
  }
  for (const binary::Pointer& pointer : file.binary.pointers) {
    add_if_stub(pointer.target);
  }
  for (const Address address : stubs) {
    const PltStub stub = reader_of(file).plt_stub_at(address);
    if (stub.is_retpoline) {
      sites.protect(nullptr);
    } else {
      sites.miss(
          {.address = address, .label = stub.import},
          "plain PLT stub; link with -fuse-ld=lld -Wl,-z,retpolineplt, which GNU ld ignores, "
          "or compile with -fno-plt");
    }
  }
}

extern const Mitigation mitigation{
    .name = "retpoline-plt",
    .description = "Calls into shared libraries go through retpolines",
    .sites = "PLT stubs that code in the scope uses",
    .protected_by = "lld's retpoline stubs; `-fno-plt` gives `no-sites`",
    .not_proven = "Stubs that only start-up code uses",
    .only_on = &architecture,
    .needs = Needs::linked_file,
    .draws_on = {"ibt"},
    .hardens_indirect_calls = true,
    .changes_only_branches = true,
    .scan = with_instructions<scan>,
    .conclude = conclude};

} // namespace flagcost::audit::x86::retpoline_plt
