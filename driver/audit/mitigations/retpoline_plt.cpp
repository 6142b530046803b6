#include "audit/check.hpp"
#include "audit/mitigations/common.hpp"

#include <set>

namespace flagcost::audit {
namespace {

void collect_plt_stubs(const Body& body, Tally& tally) {
  for (const Address stub : body.plt_stubs) {
    if (tally.covers(body.function->origin)) {
      tally.defer({.address = stub});
    }
  }
}

// The sites are the stubs that code in the scope uses. Start-up code alone keeps a stub or two in
// every file, even under -fno-plt.
void judge_plt_stubs(const Survey& survey, Tally& tally) {
  if (left_to_linker(survey, tally)) {
    return;
  }
  std::set<Address> stubs;
  for (const Place& place : tally.deferred()) {
    stubs.insert(place.address);
  }
  // With fixed addresses, a stub also stands for its function where the address is taken.
  const auto add_if_stub = [&](Address address) {
    const CodeSection* section = survey.binary.section_at(address);
    if (section && is_plt(*section) &&
        !survey.binary.import_at(plt_stub_at(survey.binary, survey.decoder, address).slot)
             .empty()) {
      stubs.insert(address);
    }
  };
  for (const Place& taken : survey.tally_of(checks::ibt).deferred()) {
    if (tally.covers(taken.function->origin)) {
      add_if_stub(taken.address);
    }
  }
  for (const Pointer& pointer : survey.binary.pointers) {
    add_if_stub(pointer.target);
  }
  for (const Address address : stubs) {
    const PltStub stub = plt_stub_at(survey.binary, survey.decoder, address);
    if (stub.retpoline) {
      tally.protect(nullptr);
    } else {
      tally.miss(
          {.address = address, .label = survey.binary.import_at(stub.slot)},
          "plain PLT stub; link with -fuse-ld=lld -Wl,-z,retpolineplt, which GNU ld ignores, "
          "or compile with -fno-plt");
    }
  }
}

} // namespace

const Check checks::retpoline_plt{"retpoline-plt", collect_plt_stubs, judge_plt_stubs};

} // namespace flagcost::audit
