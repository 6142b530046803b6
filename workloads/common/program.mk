# Builds ./$(NAME) from the C files of its folder and of common/. Run it in an empty folder that has
# the workloads folder at `src`. There is no -O flag here: optimisation is the study's choice.
SOURCES := $(sort $(wildcard src/common/*.c src/$(NAME)/*.c))
HEADERS := $(wildcard src/common/*.h src/$(NAME)/*.h)
OBJECTS := $(SOURCES:src/%.c=obj/%.o)

.DELETE_ON_ERROR:

$(NAME): $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(LDLIBS)

obj/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_POSIX_C_SOURCE=200809L -Wall -Wextra -Isrc -isystem src/../include \
	  $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
