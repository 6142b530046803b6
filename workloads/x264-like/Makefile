NAME := x264-like
include src/common/program.mk
