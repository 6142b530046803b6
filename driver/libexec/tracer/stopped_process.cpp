#include "libexec/tracer/stopped_process.hpp"

#include "base/support/text.hpp"

#include <elfutils/libdwfl.h>
#include <sys/uio.h>

#include <cstdio>
#include <cstring>
#include <set>

namespace flagcost::tracer {
namespace {

// elfutils would otherwise ask the servers in DEBUGINFOD_URLS. Unwinding needs no debug file.
constexpr Dwfl_Callbacks only_mapped_files{.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = [](auto...) { return -1; }};

std::string name_of(Dwfl_Module* module) {
  return dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
}

// A symbol through which files are linked at run time.
struct DynamicSymbol {
  std::string file;
  std::string_view name;
  std::uint64_t address = 0; // is 0 if the file needs it from another
  bool is_weak = false;
};

void add_dynamic_symbols(Dwfl_Module* module, std::vector<DynamicSymbol>& symbols) {
  GElf_Addr bias = 0;
  Elf* const elf = dwfl_module_getelf(module, &bias);
  const std::string file = name_of(module);
  for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf, section));) {
    GElf_Shdr header{};
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) {
      continue;
    }
    GElf_Sym symbol{};
    for (int index = 1; gelf_getsym(elf_getdata(section, nullptr), index, &symbol); ++index) {
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) {
        symbols.push_back({file, name, symbol.st_shndx == SHN_UNDEF ? 0 : bias + symbol.st_value,
                           GELF_ST_BIND(symbol.st_info) == STB_WEAK});
      }
    }
  }
}

std::vector<DynamicSymbol> dynamic_symbols_of(Dwfl* files) {
  std::vector<DynamicSymbol> symbols;
  const auto add = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* all) -> int {
    add_dynamic_symbols(module, *static_cast<std::vector<DynamicSymbol>*>(all));
    return DWARF_CB_OK;
  };
  dwfl_getmodules(files, add, &symbols, 0);
  return symbols;
}

int add_frame(Dwfl_Frame* frame, void* frames) {
  constexpr std::size_t deepest = 64;
  auto& stack = *static_cast<std::vector<StackAddress>*>(frames);
  Dwarf_Addr address = 0;
  bool is_interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &is_interrupted)) {
    return DWARF_CB_ABORT;
  }
  address -= is_interrupted ? 0 : 1; // a return address lies behind its call
  Dwfl_Module* const module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address);
  if (GElf_Addr bias = 0; module && dwfl_module_getelf(module, &bias)) {
    const char* const symbol = dwfl_module_addrname(module, address);
    stack.push_back(
        {.file = name_of(module), .symbol = symbol ? symbol : "", .address = address - bias});
  } else if (!stack.empty()) {
    return DWARF_CB_ABORT; // the rest of the stack is overwritten
  }
  return stack.size() < deepest ? DWARF_CB_OK : DWARF_CB_ABORT;
}

} // namespace

std::size_t read_into(void* buffer, pid_t thread, std::uint64_t address, std::size_t size) {
  const iovec to{buffer, size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec from{reinterpret_cast<void*>(address), size};
  const ssize_t read = process_vm_readv(thread, &to, 1, &from, 1, 0);
  if (read < 0 && errno != EFAULT && errno != ESRCH) {
    fail("the memory of process {} cannot be read: {}", thread, std::strerror(errno));
  }
  return static_cast<std::size_t>(std::max<ssize_t>(read, 0));
}

std::string read_bytes(pid_t thread, std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_into(bytes.data(), thread, address, size));
  return bytes;
}

pid_t status_of(pid_t thread, std::string_view field) {
  const std::string status = try_read_file(fmt::format("/proc/{}/status", thread)).value_or("");
  const auto start = status.find(fmt::format("\n{}:", field));
  return start == std::string::npos ? 0 : std::atoi(&status[start + field.size() + 2]);
}

StoppedProcess::StoppedProcess(pid_t thread)
    : _thread(thread), _files(dwfl_begin(&only_mapped_files), dwfl_end) {
  dwfl_linux_proc_report(_files.get(), thread);
  dwfl_report_end(_files.get(), nullptr, nullptr);
  dwfl_linux_proc_attach(_files.get(), thread, /*assume_ptrace_stopped=*/true);
}

std::vector<StackAddress> StoppedProcess::stack() const {
  std::vector<StackAddress> frames;
  dwfl_getthread_frames(_files.get(), _thread, add_frame, &frames);
  return frames;
}

std::string StoppedProcess::unbound_symbol_of(const fs::path& library) const {
  const std::vector<DynamicSymbol> symbols = dynamic_symbols_of(_files.get());
  std::set<std::string_view> exported;
  for (const DynamicSymbol& symbol : symbols) {
    if (symbol.address != 0) {
      exported.insert(symbol.name);
    }
  }
  const auto found = std::ranges::find_if(symbols, [&](const DynamicSymbol& symbol) {
    return symbol.file == library && !symbol.is_weak && !exported.contains(symbol.name);
  });
  return found == symbols.end() ? "" : std::string(found->name);
}

// glibc keeps these two fields in their places, since the inline form of putc uses them.
std::string StoppedProcess::unflushed_output() const {
  constexpr std::ptrdiff_t longest = 65'536;
  for (const DynamicSymbol& symbol : dynamic_symbols_of(_files.get())) {
    if (symbol.name == "_IO_2_1_stdout_" && symbol.address != 0) {
      FILE stream{}; // NOLINT(misc-non-copyable-objects): it is only looked at
      read_into(&stream, _thread, symbol.address, sizeof stream);
      const auto size = std::clamp(stream._IO_write_ptr - stream._IO_write_base, {}, longest);
      return read_bytes(_thread, reinterpret_cast<std::uint64_t>(stream._IO_write_base),
                        static_cast<std::size_t>(size));
    }
  }
  return "";
}

} // namespace flagcost::tracer
