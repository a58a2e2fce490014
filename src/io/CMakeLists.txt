warpstep_layer(io
  cell.cpp frame.cpp line_reader.cpp output_file.cpp read.cpp text.cpp
  gsd_container.cpp gsd_reader.cpp gsd_schema.cpp gsd_writer.cpp
  body_file.cpp contents.cpp format.cpp gravity_gsd.cpp swarm.cpp unit_names.cpp
  table_columns.cpp table_layout.cpp table_reader.cpp table_text.cpp
  xyz_header.cpp xyz_reader.cpp xyz_writer.cpp)
target_link_libraries(warpstep_io PUBLIC warpstep::core PRIVATE ZLIB::ZLIB)
