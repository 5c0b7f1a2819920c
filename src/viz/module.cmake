frustum_module(viz
  SOURCES overlay.cpp run_report.cpp
  USES io)
