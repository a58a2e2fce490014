warpstep_test(io
  SOURCES bodies_test.cpp gsd_test.cpp property_test.cpp reference_test.cpp xyz_test.cpp
  LIBRARIES warpstep::io ZLIB::ZLIB)
