warpstep_layer(io
  cell.cpp frame.cpp line_reader.cpp output_file.cpp read.cpp text.cpp
  gsd_container.cpp gsd_reader.cpp gsd_schema.cpp gsd_writer.cpp
  xyz_header.cpp xyz_reader.cpp xyz_writer.cpp)
target_link_libraries(warpstep_io PUBLIC warpstep::core PRIVATE ZLIB::ZLIB)
