flagcost_library(Boost::headers LibArchive::LibArchive PkgConfig::lz4 PkgConfig::lzma
                 PkgConfig::zstd ZLIB::ZLIB nlohmann_json::nlohmann_json)
