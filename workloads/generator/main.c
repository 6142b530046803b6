#include "common/arguments.h"
#include "common/report.h"
#include "generator/kinds.h"

#include <stdio.h>
#include <string.h>

static const struct {
  const char* name;
  void (*write)(uint64_t seed, int64_t size);
} kinds[] = {{"audio", write_audio},
             {"video", write_video},
             {"picture", write_picture},
             {"text", write_text}};

int main(int argc, char** argv) {
  const Program program = {"generator --seed N --kind audio|video|picture|text --scale SIZE",
                           "--kind"};
  const Arguments arguments = parse_arguments(&program, argc, argv);
  const char* kind = arguments.own_value ? arguments.own_value : "";
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; ++i) {
    if (strcmp(kind, kinds[i].name) == 0) {
      kinds[i].write(arguments.seed, scaled(&arguments, 1));
      require(fflush(stdout) == 0 && !ferror(stdout), "the output could not be written");
      return 0;
    }
  }
  reject_argument(&program, kind, "is no kind of input");
}
