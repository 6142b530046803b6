flagcost_library(stats PRIVATE Boost::headers)
