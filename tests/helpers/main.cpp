// Catch2 3's script for finding tests passes on only the first word of their specification, and so
// not the option that makes tags of the files' names.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>

int main(int argc, char** argv) {
  Catch::Session session;
  session.configData().filenamesAsTags = true;
  return session.run(argc, argv);
}
#endif
