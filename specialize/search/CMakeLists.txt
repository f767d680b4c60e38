target_sources(tailorcl_specialize PRIVATE
  candidates.c candidates_cpu.c candidates_gpu.c contest.c patterns.c report.c rounds.c search.c)
target_link_libraries(tailorcl_specialize PUBLIC m)
