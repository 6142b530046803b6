#include "base/support/hash.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

namespace flagcost {
namespace {

class Digest {
public:
  Digest() {
    if (!_context || EVP_DigestInit_ex(_context.get(), EVP_sha256(), nullptr) != 1) {
      fail("OpenSSL offers no SHA-256; check its configuration");
    }
  }

  void add(std::string_view bytes) { EVP_DigestUpdate(_context.get(), bytes.data(), bytes.size()); }

  std::string finish() {
    std::array<unsigned char, 32> bytes{};
    EVP_DigestFinal_ex(_context.get(), bytes.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(bytes, ""));
  }

private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> _context{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

} // namespace

std::string sha256(std::string_view bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.finish();
}

std::string sha256_of_file(const fs::path& path) {
  const Descriptor file = open_file(path, O_RDONLY);
  Digest digest;
  std::array<char, 65536> buffer; // filled by read
  while (const ssize_t size = read(file.get(), buffer.data(), buffer.size())) {
    if (size < 0) {
      fail("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    digest.add({buffer.data(), static_cast<std::size_t>(size)});
  }
  return digest.finish();
}

std::string sha256_of_fields(const Strings& fields) {
  Digest digest;
  for (const auto& field : fields) {
    digest.add(fmt::format("{}:", field.size()));
    digest.add(field);
  }
  return digest.finish();
}

} // namespace flagcost
