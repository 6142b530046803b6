flagcost_library(LibArchive::LibArchive)
