# The instructions are decoded here, so no library of LLVM's is needed.
