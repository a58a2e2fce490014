target_sources(warpstep_run PRIVATE
  crew.cpp dealer.cpp digest.cpp failure.cpp folder.cpp inspector.cpp ladders.cpp orders.cpp
  planning.cpp points_file.cpp points_table.cpp run.cpp scan.cpp servant.cpp shared_files.cpp
  stage_means.cpp survey.cpp tally.cpp venue.cpp workshop.cpp)
