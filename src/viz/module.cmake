frustum_module(viz
  SOURCES birds_eye_figure.cpp camera_figure.cpp chart.cpp html.cpp metric_curves.cpp
          object_card.cpp object_sections.cpp overlay.cpp page_style.cpp precision_section.cpp
          raster.cpp run_report.cpp run_review.cpp scan_overlay.cpp scene_card.cpp selection.cpp
          summary_sections.cpp training_page.cpp
  USES eval geometry io)
