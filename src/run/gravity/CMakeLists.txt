target_sources(warpstep_run PRIVATE final_csv.cpp header_units.cpp rows.cpp start.cpp units.cpp)
