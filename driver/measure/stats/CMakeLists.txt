flagcost_library(Boost::headers)
