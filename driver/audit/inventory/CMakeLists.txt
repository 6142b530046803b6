flagcost_library(Boost::headers LibArchive::LibArchive PkgConfig::lz4 PkgConfig::lzma
                 PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_include_directories(flagcost_inventory SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
