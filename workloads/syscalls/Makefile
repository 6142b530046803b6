NAME := syscalls
override CPPFLAGS += -D_GNU_SOURCE -pthread
override LDLIBS += -pthread
include src/common/program.mk
