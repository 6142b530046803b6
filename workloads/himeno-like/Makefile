NAME := himeno-like
include src/common/program.mk
