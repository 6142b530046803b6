NAME := coremark-like
include src/common/program.mk
