// The programs as the driver meets them: built by their Makefiles and run from a command line.
#include "helpers/helpers.hpp"
#include "workloads/workload_code.hpp"

#include <regex>

namespace flagcost::test {
namespace {

const std::string short_run = " --seed 1 --scale 0.07";

class Build {
public:
  Build(std::string name, const std::string& compiler, const std::string& flags)
      : _name(std::move(name)), _make("make -s -j2 -f src/" + _name + "/Makefile CC=" + compiler +
                                      " CFLAGS='-Werror " + flags + "'") {
    fs::create_directory_symlink(source_root() / "workloads", _folder.path() / "src");
    must_run(_folder.path(), _make);
  }

  std::string output(const std::string& arguments) const {
    return must_run(_folder.path(),
                    "mkdir -p tmp; TMPDIR=\"$PWD/tmp\" ./" + _name + " " + arguments);
  }

  bool left_files() const { return !fs::is_empty(_folder / "tmp"); }

  std::string checksum(const std::string& arguments) const {
    const std::string text = output(arguments);
    return text.substr(text.find("checksum: "));
  }

  // Standard error and the exit status, after anything on standard output.
  std::string failure(const std::string& arguments) const {
    return output(arguments + " 2>errors; status=$?; cat errors; echo status $status");
  }

  // Links the program again with one function replaced. `REAL` names the original.
  void sabotage(const std::string& function, const std::string& replacement) const {
    write_file(_folder.path() / "fault.c", replacement);
    must_run(_folder.path(), "rm " + _name + " && " + _make + " LDFLAGS='-Isrc -DREAL=__real_" +
                                 function + " -DFAULTY=__wrap_" + function +
                                 " fault.c -Wl,--wrap=" + function + "'");
  }

private:
  TemporaryFolder _folder;
  std::string _name;
  std::string _make;
};

std::vector<std::string> runs_of(const std::string& name) {
  std::vector<std::string> runs{short_run};
  if (name == "x264-like") {
    runs.insert(runs.end(), {short_run + " --cpu c", short_run + " --cpu sse2"});
    if (cpu_available(CPU_AVX2)) {
      runs.push_back(short_run + " --cpu avx2");
    }
  }
  return runs;
}

struct Fault {
  std::string header;
  std::string function;
  std::string definition;
  std::string reason;
};

void check_faults_are_caught(const Build& build, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    build.sabotage(fault.function, "#include \"" + fault.header + "\"\n__typeof__(" +
                                       fault.function + ") REAL;\n" + fault.definition);
    // Its peer may get to say that it was left alone.
    CHECK_THAT(build.failure("--seed 1 --scale 0.2"),
               Catch::Matches("self-check failed: " + fault.reason +
                              "\n(self-check failed: a peer failed\n)?status 1\n"));
  }
}

void check_command_line(const Build& build) {
  CHECK(build.checksum(short_run) != build.checksum("--seed 2 --scale 0.07"));
  CHECK(build.checksum(short_run) != build.checksum("--seed 1 --scale 0.1"));
  CHECK_THAT(build.output("--scale 0.00001 --seed 18446744073709551615"),
             Catch::Contains("checksum: "));
  for (const std::string arguments :
       {"", "--seed", "--seed ''", "--seed -1", "--seed 1x", "--seed 18446744073709551616",
        "--scale 1", "--seed 1 --scale 0", "--seed 1 --scale -1", "--seed 1 --scale nan",
        "--seed 1 --scale 1,5", "--seed 1 --scale 1.2.3", "--seed 1 --scale 1e7", "--seed 1 extra",
        "--seed 1 --cpu mmx"}) {
    CAPTURE(arguments);
    CHECK_THAT(build.failure(arguments), Catch::StartsWith("'") && Catch::Contains("usage: ") &&
                                             Catch::EndsWith("status 2\n"));
  }
}

void check_rows(const Build& build, const std::string& rows) {
  const std::regex value(R"(: (?=[0-9.]{7})[0-9]+\.[0-9]+ )");
  CHECK_THAT(std::regex_replace(build.output(short_run), value, " in "),
             Catch::Matches(rows + "checksum: [0-9a-f]{16}\n"));
}

} // namespace

TEST_CASE("the checksum is the same for every compiler, flag set and instruction set") {
  const std::string name = GENERATE("coremark-like", "x264-like", "syscalls", "himeno-like");
  const std::string expected = Build(name, "clang-19", "-O0").checksum(short_run);
  for (const auto& [compiler, flags] : {
           std::pair{"gcc", "-O3"},
           {"gcc", "-O0 -fsanitize=address,undefined -fno-sanitize-recover=all"},
           {"clang-19", "-O3"},
       }) {
    const Build build(name, compiler, flags);
    for (const std::string& arguments : runs_of(name)) {
      CAPTURE(name, compiler, flags, arguments);
      CHECK(build.checksum(arguments) == expected);
    }
  }
}

TEST_CASE("coremark-like prints its row, rejects bad arguments and catches wrong results") {
  const Build build("coremark-like", "gcc", "-O0");
  check_rows(build, "iterations in iterations/s\n");
  check_command_line(build);
  check_faults_are_caught(
      build,
      {
          {"coremark-like/crc.h", "crc_byte",
           "uint16_t FAULTY(uint16_t crc, uint8_t byte) { return REAL(crc, byte) ^ 1; }",
           "the CRC misses its standard check value"},
          {"coremark-like/list.h", "list_sort",
           "Node* FAULTY(Node* head, Comparison f, void* c) { (void)f, (void)c; return head; }",
           "the list is out of order"},
          {"coremark-like/matrix.h", "matrix_multiply",
           "void FAULTY(size_t n, int32_t* out, const int16_t* a, const int16_t* b) {"
           "  REAL(n, out, b, a); }",
           "the matrix product is wrong"},
          {"coremark-like/scanner.h", "scan_tokens",
           "Tally FAULTY(const char* text, size_t size) { return REAL(text, size - 1); }",
           "the state machine miscounts the tokens"},
          {"coremark-like/matrix.h", "matrix_fold",
           "uint32_t FAULTY(size_t n, const int32_t* values) {"
           "  static int calls; return REAL(n, values) + (++calls > 1000); }",
           "the same iteration gave two different results"},
      });
}

TEST_CASE("x264-like prints its rows, rejects bad arguments and catches wrong results") {
  const Build build("x264-like", "gcc", "-O1");
  check_rows(build, "encode in frames/s\nsad in ns/op\nsatd in ns/op\nsubpel in ns/op\n"
                    "dct-quant in ns/op\ndeblock in ns/op\narith-coder in ns/op\n");
  check_command_line(build);
  check_faults_are_caught(
      build,
      {
          {"x264-like/arithmetic.h", "finish_writing",
           "size_t FAULTY(BitWriter* writer) { writer->bytes[50] ^= 1; return REAL(writer); }",
           "the bitstream does not decode to the encoder's reconstruction"},
          {"x264-like/kernels.h", "make_quantiser",
           "Quantiser FAULTY(void) { Quantiser q = REAL(); q.multiplier[0] = 0; return q; }",
           "the PSNR of a frame is below 32 dB"},
          {"x264-like/kernels.h", "kernels_for",
           "Kernels FAULTY(Cpu cpu) {"
           "  Kernels k = REAL(cpu); if (cpu != CPU_C) k.sad[0] = k.sad[1]; return k; }",
           "sad differs from its first result in C"},
          {"x264-like/arithmetic.h", "finish_writing",
           "size_t FAULTY(BitWriter* writer) {"
           "  static int calls; return REAL(writer) + (++calls == 9); }",
           "the same frame gave two different bitstreams"},
      });
}

TEST_CASE("himeno-like prints its row, rejects bad arguments and catches wrong results") {
  const Build build("himeno-like", "gcc", "-O2");
  check_rows(build, "solver in MFLOP/s\n");
  check_command_line(build);
  // Half precision is too coarse for the check.
  CHECK_THAT(Build("himeno-like", "gcc", "-O2 -w -Dfloat=_Float16").failure(short_run),
             Catch::StartsWith("self-check failed: a pressure is wrong"));
}

TEST_CASE("syscalls prints its rows, rejects bad arguments and catches wrong results") {
  const Build build("syscalls", "gcc", "-O1");
  std::string rows;
  for (const std::string row :
       {"syscall", "context-switch", "pipe", "unix-socket", "tcp", "udp", "udp-stream", "futex",
        "messages", "thread-messages", "process", "exec", "thread", "file", "small-file", "mmap",
        "malloc", "sendfile"}) {
    rows += row + " in ns/op\n";
  }
  check_rows(build, rows);
  check_command_line(build);
  check_faults_are_caught(
      build,
      {
          {"unistd.h", "getpid", "pid_t FAULTY(void) { return REAL() + 1; }",
           "getpid gave another process's id"},
          {"syscalls/system.h", "read_exactly",
           "void FAULTY(int from, void* data, size_t size) {"
           "  REAL(from, data, size); *(char*)data ^= size == 8; }",
           "a round trip brought the wrong answer"},
          {"syscalls/system.h", "read_exactly",
           "void FAULTY(int from, void* data, size_t size) {"
           "  REAL(from, data, size); *(char*)data |= size == 96; }",
           "the messages received are not those sent"},
          // The others would wait for this peer for ever.
          {"syscalls/system.h", "read_exactly",
           "void FAULTY(int from, void* data, size_t size) { "
           "  if (size == 96) __builtin_trap(); else REAL(from, data, size); }",
           "a peer failed"},
          {"unistd.h", "_exit", "void FAULTY(int status) { REAL(status & ~2); }",
           "a child gave the wrong status"},
          {"unistd.h", "execl", "int FAULTY(const char* path, const char* name, ...) { _exit(0); }",
           "a child gave the wrong status"},
          {"unistd.h", "pread",
           "ssize_t FAULTY(int from, void* data, size_t size, off_t offset) {"
           "  return REAL(from, data, size, offset + 1); }",
           "a file lost what was written to it"},
          {"stdlib.h", "malloc",
           "void* FAULTY(size_t size) { static int only; return size == 4 ? &only : REAL(size); }",
           "a chunk lost what was written to it"},
          {"sys/sendfile.h", "sendfile",
           "ssize_t FAULTY(int to, int from, off_t* offset, size_t size) {"
           "  *offset = 0; return REAL(to, from, offset, size); }",
           "sendfile sent other bytes than the file's"},
          {"sys/mman.h", "mmap",
           "void* FAULTY(void* at, size_t size, int access, int flags, int file, off_t offset) {"
           "  long* words = REAL(at, size, access, flags, file, offset);"
           "  words[1] = 1; return words; }",
           "a fresh page is not empty"},
      });
  CHECK_FALSE(build.left_files());
}

} // namespace flagcost::test
